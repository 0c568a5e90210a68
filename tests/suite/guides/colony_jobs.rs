fn plugin(app: &mut App) {
    app.add_systems(Update, assign.run_if(on_timer(Duration::from_millis(500)))).add_observer(chop);
}

/// Gives today's trees to each colonist who has no job, or has found none that can be reached.
fn assign(colonists: Query<(Entity, &NavStatus), With<Colonist>>, trees: Query<Entity, With<Tree>>, mut commands: Commands) {
    for (colonist, status) in colonists {
        if matches!(status, NavStatus::Idle | NavStatus::Failed(_)) {
            commands.entity(colonist).insert(Destination::nearest_entity(trees).beside().claim());
        }
    }
}

fn chop(arrived: On<Arrived>, mut commands: Commands) {
    if arrived.crowded_out {
        commands.entity(arrived.entity).remove::<Destination>(); // frees the tree
    } else if let Some(tree) = arrived.chosen {
        commands.entity(tree).try_despawn();
    }
}
