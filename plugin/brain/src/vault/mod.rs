//! The owner's memory as Markdown.

impl crate::Brain {
    pub(crate) fn purge_vaults(&self, _: jiff::Timestamp) -> crate::Result<()> {
        Ok(())
    }
}
