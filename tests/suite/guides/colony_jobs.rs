#[derive(Component)]
#[require(NavTag = NavTag::new("tree"))]
struct Tree;

fn plugin(app: &mut App) {
    app.add_systems(Update, assign).add_observer(chop);
}

/// One order lasts for any number of trees, so only a colonist with no order needs one.
fn assign(idle: Query<Entity, (With<Colonist>, Without<Destination>)>, mut commands: Commands) {
    for colonist in idle {
        commands.entity(colonist).insert(Destination::nearest_tagged("tree").beside().claim());
    }
}

fn chop(arrived: On<Arrived>, trees: Query<(), With<Tree>>, mut commands: Commands) {
    if arrived.crowded_out {
        commands.entity(arrived.entity).remove::<Destination>(); // frees the job
    } else if let Some(tree) = arrived.chosen.filter(|&it| trees.contains(it)) {
        commands.entity(tree).try_despawn();
    }
}
