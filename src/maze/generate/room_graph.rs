//! The rooms of a maze being carved, and where they lie among its tiles.

use smallvec::SmallVec;

use super::{MazePlan, PlanError};
use crate::grid::{Dir, Dirs, Grid, GridError, Layout, MAX_SIDE, Node, Pos, Shape, TileCost};
use crate::maze::Maze;
use crate::search::{Step, Watch};

pub(super) struct RoomGraph {
    pub shape: Shape,
    wall_tiles: bool,
    /// Row by row.
    pub rooms: Vec<Node>,
    is_room: Vec<bool>,
    /// For each tile, the sides that have been carved through.
    carved: Vec<Dirs>,
    /// The first room of each connected component.
    pub roots: Vec<Node>,
    start: Node,
    goal: Node,
}

impl RoomGraph {
    pub fn new(plan: &MazePlan) -> Result<Self, PlanError> {
        let (width, height) = (plan.width, plan.height);
        if width.max(height) > MAX_SIDE {
            return Err(GridError::TooLarge { width, height }.into());
        }
        if width.min(height) == 0 {
            return Err(GridError::Empty.into());
        }
        let all_rooms = || (0..height).flat_map(|y| (0..width).map(move |x| Pos::new(x, y)));
        let rim = (0..width).map(|x| Pos::new(x, height - 1));
        let rim = rim.chain((0..height).map(|y| Pos::new(width - 1, y)));
        let rim = rim.map(|room| tile_of_room(plan, room));
        let (max_x, max_y) = rim.fold((0, 0), |(x, y), pos| (pos.x.max(x), pos.y.max(y)));
        let border = 1 + u32::from(plan.wall_tiles);
        let shape = Shape::new(plan.layout, max_x + border, max_y + border)?;

        let kept = all_rooms().filter(|&room| (plan.mask)(room));
        let rooms: Vec<Node> = kept
            .map(|room| shape.node_inside(tile_of_room(plan, room)))
            .collect();
        let mut is_room = vec![false; shape.len()];
        rooms.iter().for_each(|&room| is_room[room as usize] = true);
        let first = *rooms.first().ok_or(PlanError::NoRooms)?;
        let mut graph = Self {
            shape: shape.clone(),
            wall_tiles: plan.wall_tiles,
            start: first,
            goal: first,
            rooms,
            is_room,
            carved: vec![Dirs::NONE; shape.len()],
            roots: Vec::new(),
        };
        graph.find_components();
        Ok(graph)
    }

    /// Finds the root of each connected component, and puts the start and the goal in the largest.
    fn find_components(&mut self) {
        let mut seen = vec![false; self.shape.len()];
        let (mut largest, mut stack) = (0, Vec::new());
        for &root in &self.rooms {
            if std::mem::replace(&mut seen[root as usize], true) {
                continue;
            }
            self.roots.push(root);
            let (mut size, mut last) = (0, root);
            stack.push(root);
            while let Some(room) = stack.pop() {
                size += 1;
                last = last.max(room);
                let next = self.neighbours(room).into_iter().map(|(_, next)| next);
                stack.extend(
                    next.filter(|&next| !std::mem::replace(&mut seen[next as usize], true)),
                );
            }
            if size > largest {
                largest = size;
                self.start = root;
                self.goal = last;
            }
        }
    }

    /// Where the room beyond a side would be.
    pub fn beyond(&self, room: Node, side: Dir) -> Node {
        let next = self.shape.step(room, side);
        if self.wall_tiles {
            self.shape.step(next, side)
        } else {
            next
        }
    }

    pub fn neighbours(&self, room: Node) -> SmallVec<[(Dir, Node); 6]> {
        let sides = self.shape.layout().sides().into_iter();
        let beyond = sides.map(|side| (side, self.beyond(room, side)));
        beyond
            .filter(|&(_, next)| self.is_room[next as usize])
            .collect()
    }

    /// Each wall that stands between two rooms, once.
    pub fn walls(&self) -> Vec<(Node, Dir)> {
        let of_room = |&room: &Node| {
            let later = self
                .neighbours(room)
                .into_iter()
                .filter(move |&(side, next)| {
                    next > room && !self.carved[room as usize].contains(side)
                });
            later.map(move |(side, _)| (room, side))
        };
        self.rooms.iter().flat_map(of_room).collect()
    }

    /// Opens the wall between `room` and the room beyond `side`.
    pub fn carve(&mut self, room: Node, side: Dir, watch: &mut impl Watch) {
        let (shape, end, mut from) = (&self.shape, self.beyond(room, side), room);
        while from != end {
            let to = shape.step(from, side);
            self.carved[from as usize].set(side, true);
            self.carved[to as usize].set(shape.layout().opposite(side), true);
            watch.see(|| Step::Carved {
                from: shape.pos(from),
                to: shape.pos(to),
            });
            from = to;
        }
    }

    pub fn into_maze(self) -> Maze {
        let (shape, sides) = (&self.shape, self.shape.layout().sides());
        let tile = |pos| {
            let node = shape.node_inside(pos) as usize;
            match (self.is_room[node], self.carved[node]) {
                (false, Dirs::NONE) => (TileCost::BLOCKED, Dirs::NONE),
                _ if self.wall_tiles => (TileCost::ONE, Dirs::NONE),
                (_, carved) => (TileCost::ONE, sides - carved),
            }
        };
        Maze {
            grid: Grid::with_shape(shape.clone(), |pos| tile(pos).into()),
            start: Some(shape.pos(self.start)),
            goals: vec![shape.pos(self.goal)],
        }
    }
}

/// The tile of a room.
fn tile_of_room(plan: &MazePlan, Pos { x, y }: Pos) -> Pos {
    if !plan.wall_tiles {
        return Pos::new(x, y);
    }
    // Along a line of a honeycomb, rooms come in pairs, and each line is shifted against the last.
    // A single line has no such shape, and is a plain row.
    let honeycomb = |along: u32, line: u32, lines: u32| match lines {
        1 => 2 * along + 1,
        _ => 3 * along + 1 + (along + line) % 2,
    };
    match plan.layout {
        Layout::Square(_) | Layout::Staggered(_) => Pos::new(2 * x + 1, 2 * y + 1),
        Layout::OddR | Layout::EvenR => Pos::new(honeycomb(x, y, plan.height), 2 * y + 1),
        Layout::OddQ | Layout::EvenQ => Pos::new(2 * x + 1, honeycomb(y, x, plan.width)),
        Layout::Axial => Pos::new(
            honeycomb(x, y, plan.height) + plan.height - 1 - y,
            2 * y + 1,
        ),
    }
}
