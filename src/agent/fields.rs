//! Keeping an agent in step with the field that it follows.

use super::state::{AgentMut, Phase};
use crate::planner::{Method, Priority, Route, start_node};
use crate::world::{Id, NavError, Place};

impl AgentMut<'_> {
    /// What its field says for a tile, which is the agent's own unless one is given.
    fn field_step(&self, from: Option<Place>) -> Option<Result<bool, NavError>> {
        let (graph, query) = (self.graph()?, self.agent.query.as_deref()?);
        let Method::Field { field, flee, .. } = query.method else {
            return None;
        };
        let own = || Some(graph.place(start_node(graph.grid(), self.origin(graph).point)?));
        let here = from.or_else(own)?.tile;
        let step = self
            .fields
            .get(field, self.world)
            .and_then(|field| field.step(graph, here, flee, query.goal.limit));
        Some(step.map(|next| next.is_some()))
    }

    /// Has the ways to flee from a field kept up for its profile.
    pub(super) fn note_flight(&mut self, field: Id) {
        let settings = &self.agent.settings;
        if let Ok(graph) = self.world.graph(settings.map, &settings.profile) {
            self.shared.fled.insert((field, graph.profile));
        }
    }

    /// False while it must wait for its field.
    pub(super) fn can_be_answered(&self) -> bool {
        self.field_step(None) != Some(Err(NavError::FieldNotReady))
    }

    /// For an agent with a whole path off a field: whether the field no longer ends where that does.
    pub(super) fn field_leads_on(&self) -> bool {
        let end = self
            .agent
            .route
            .as_ref()
            .filter(|route| route.field_revision.is_some() && route.query.is_whole());
        end.is_some_and(|route| {
            self.field_step(Some(route.end))
                .is_some_and(|step| step != Ok(false))
        })
    }

    /// Asks again if its field now says something other than what it is doing.
    pub(super) fn watch_field(&mut self) {
        if let Some(&Method::Field {
            field, flee: true, ..
        }) = self.agent.query.as_ref().map(|it| &it.method)
        {
            self.note_flight(field);
        }
        let whole = self
            .agent
            .route
            .as_ref()
            .filter(|route| route.query.is_whole());
        match (self.agent.phase(), whole) {
            (Phase::Moving, Some(route)) if self.has_left_field(route) => self.replan(),
            (phase @ (Phase::Arrived | Phase::Failed(_)), _) => {
                // A member of a crowd that has come to rest near the field's end counts as being on it.
                let is_news = self
                    .field_step(whole.map(|route| route.end))
                    .is_some_and(|step| match step {
                        Ok(goes_on) => goes_on || phase != Phase::Arrived,
                        Err(reason) => {
                            reason != NavError::FieldNotReady && phase != Phase::Failed(reason)
                        }
                    });
                if is_news {
                    self.ask(Priority::Standing);
                }
            }
            _ => {}
        }
    }

    /// Whether a path that was read off a field takes a step, or nears an end, that the field no longer has.
    fn has_left_field(&self, route: &Route) -> bool {
        let (&Method::Field { field, flee, .. }, Some(path), Some(graph)) =
            (&route.query.method, self.path(), self.graph())
        else {
            return false;
        };
        match self.fields.get(field, self.world) {
            Err(reason) => reason == NavError::TargetGone,
            Ok(field) => {
                let is_detour = |next| {
                    field.is_detour(graph, [path.at, next].map(|it| graph.shape().pos(it)), flee)
                };
                (route.field_revision != Some(field.revision) && path.next().is_some_and(is_detour))
                    || (path.steps() <= 1 && self.field_step(Some(route.end)) == Some(Ok(true)))
            }
        }
    }
}
