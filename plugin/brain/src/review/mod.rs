//! A model's verdicts on facts.

use jiff::Timestamp;

use crate::{Brain, Result, store::Db};

pub(crate) const LAST_FAILURE: &str = "review-failure";

#[derive(Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spending {
    pub is_used_up: bool,
}

impl Brain {
    pub(crate) fn spending(&self, _: &Db, _: Timestamp) -> Result<Spending> {
        Ok(Spending { is_used_up: false })
    }

    pub(crate) fn review_if_due(&self, _: Timestamp) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
