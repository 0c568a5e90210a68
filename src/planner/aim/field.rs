//! Wherever a shared field leads, or away from its goals.

use super::{Pursuit, Tracking};
use crate::planner::{Asker, Method, Options, Query, User};
use crate::world::{Id, NavError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OnField {
    pub field: Id,
    pub flee: bool,
}

impl Pursuit for OnField {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let Self { field, flee } = *self;
        Ok(Query {
            method: Method::Field {
                field,
                flee,
                whole: false,
            },
            ..options.query(asker.graph.map, &[])
        })
    }

    fn user(&self) -> User {
        if self.flee {
            User::Fugitive
        } else {
            User::FieldFollower
        }
    }

    fn tracking(&self) -> Tracking {
        Tracking::Field
    }
}
