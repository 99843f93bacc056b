//! Brings history in.

impl crate::Brain {
    pub(crate) fn sync_if_due(&self, _: jiff::Timestamp) -> crate::Result<Vec<String>> {
        Ok(Vec::new())
    }
}
