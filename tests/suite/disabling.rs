//! Entities that are disabled for a while, as pools and culling do.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, WALL, tile};

impl Game {
    fn while_disabled(&mut self, entity: Entity, meanwhile: impl FnOnce(&mut Self)) {
        self.edit(entity).insert(Disabled);
        self.frames(2);
        meanwhile(self);
        self.frames(2);
        self.edit(entity).remove::<Disabled>();
    }
}

#[test]
fn an_agent_does_what_it_was_last_asked() {
    for has_body in [false, true] {
        for (asked, end) in [(Some(Some(0)), 0), (Some(None), 1), (None, 5)] {
            let mut game = Game::new();
            let map = game.map("......");
            let agent = game.agent(map, tile(0, 0), tile(5, 0));
            if has_body {
                game.edit(agent).insert(NavBody::Yielding);
            }
            game.frames(5);
            game.while_disabled(agent, |game| match asked {
                Some(Some(x)) => _ = game.edit(agent).insert(Destination::tile(x, 0)),
                Some(None) => _ = game.edit(agent).remove::<Destination>(),
                None => {}
            });
            game.frames(30);
            assert_eq!(
                (game.standing_on(agent), game.arrivals(agent)),
                (Some(tile(end, 0)), usize::from(asked != Some(None))),
                "{has_body} {asked:?}"
            );
        }
    }
}

#[test]
fn a_map_has_the_edits_that_were_made_meanwhile() {
    let mut game = Game::new();
    let map = game.map(".../...");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.while_disabled(map, |game| game.paint(map, tile(1, 0), WALL));
    game.until_arrived(agent);
    assert_eq!(game.count(agent, Heard::Entered(tile(1, 1))), 1);
}

#[test]
fn a_field_leads_to_where_it_was_last_set() {
    let mut game = Game::new();
    let map = game.map(".....");
    let field = game.spawn(NavField::new(map, tile(2, 0)));
    game.update();
    game.while_disabled(field, |game| {
        let beside = Destination::tile(2, 0).beside();
        game.edit(field).insert(NavField::new(map, beside));
    });
    game.update();
    assert_eq!(game.ask(|ask| ask.distance(field, tile(0, 0))), Ok(1.0));
}
