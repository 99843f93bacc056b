//! Edits OpenClaw's configuration in place. OpenClaw's own writer would drop its comments.

use std::{
    collections::BTreeMap,
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use causeway::openclaw::diagnose::Edit;
use causeway_core::AtPath;
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::Value;

/// With either set to 1, something else writes the file, and would undo an edit.
const READ_ONLY: [&str; 2] = ["OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"];
const INCLUDE: &str = "$include";
/// OpenClaw's own limit.
const INCLUDE_DEPTH: usize = 10;
const BYTE_ORDER_MARK: &str = "\u{feff}";

struct Document {
    /// None for a file that is not there yet.
    original: Option<String>,
    root: CstRootNode,
}

impl Document {
    fn read(path: &Path) -> Result<Self> {
        let original = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.at(path)?),
        };
        let text = original.as_deref().unwrap_or("{}\n").trim_start_matches(BYTE_ORDER_MARK);
        let root = CstRootNode::parse(text, &ParseOptions::default()).with_context(|| path.display().to_string())?;
        Ok(Self { original, root })
    }

    fn text(&self) -> String {
        let is_marked = self.original.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        format!("{}{}", if is_marked { BYTE_ORDER_MARK } else { "" }, self.root)
    }
}

/// Edited files that are not yet saved.
#[derive(Default)]
pub struct Rewrite(BTreeMap<PathBuf, Document>);

impl Rewrite {
    pub fn plan(path: &Path, edits: &[Edit]) -> Result<Self> {
        let mut rewrite = Self::default();
        let planned = edits.iter().try_for_each(|edit| {
            if let Some(name) = READ_ONLY.iter().find(|name| std::env::var(name).is_ok_and(|value| value == "1")) {
                bail!("{name} is set");
            }
            rewrite.apply(path, &Vec::from_iter(edit.path().split('.')), edit, 0)
        });
        planned.map(|()| rewrite).map_err(|cause| {
            let by_hand: String = edits.iter().map(|edit| format!("\n  - {edit}")).collect();
            anyhow::anyhow!(
                "{} cannot be edited: {cause:#}. Make these changes yourself, then run this again:{by_hand}",
                path.display()
            )
        })
    }

    fn apply(&mut self, path: &Path, keys: &[&str], edit: &Edit, depth: usize) -> Result<()> {
        if !self.0.contains_key(path) {
            self.0.insert(path.into(), Document::read(path)?);
        }
        let mut object = self.0[path].root.object_value_or_create().context("it holds no object")?;
        for (at, key) in keys.iter().enumerate() {
            // A key beside an include overrides it.
            if let Some(include) = object.get(INCLUDE).filter(|_| object.get(key).is_none()) {
                let file = include
                    .value()
                    .as_ref()
                    .and_then(text_of)
                    .context("the setting may be in several included files")?;
                ensure!(depth < INCLUDE_DEPTH, "its includes are nested too deeply");
                return self.apply(&path.with_file_name(file), &keys[at..], edit, depth + 1);
            }
            let namesakes = object
                .properties()
                .into_iter()
                .filter_map(|field| field.name()?.decoded_value().ok())
                .filter(|name| name == key);
            ensure!(namesakes.count() < 2, "{key} is there twice");
            if at + 1 == keys.len() {
                return change(&object, key, edit);
            }
            object = object.object_value_or_create(key).with_context(|| format!("{key} is not an object"))?;
        }
        Ok(())
    }

    /// Replaces each changed file at one stroke, and names the copies of what was there.
    pub fn save(self) -> Result<Vec<PathBuf>> {
        let mut backups = Vec::new();
        for (path, document) in self.0.iter().filter(|(_, document)| document.original != Some(document.text())) {
            // A link stays a link.
            let path = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            let folder = path.parent().context("the configuration has no folder")?;
            fs::create_dir_all(folder).at(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
            if document.original.is_some() {
                let mut backup = path.clone().into_os_string();
                backup.push(".before-causeway");
                fs::copy(&path, &backup).at(Path::new(&backup))?;
                backups.push(backup.into());
                file.as_file().set_permissions(fs::metadata(&path).at(&path)?.permissions()).at(&path)?;
            }
            file.write_all(document.text().as_bytes()).and_then(|()| file.as_file().sync_all()).at(&path)?;
            file.persist(&path).at(&path)?;
        }
        Ok(backups)
    }
}

fn text_of(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

fn change(object: &CstObject, key: &str, edit: &Edit) -> Result<()> {
    let list = || object.array_value_or_create(key).with_context(|| format!("{key} is not a list"));
    match edit {
        Edit::Set(_, value) => match object.get(key) {
            Some(field) => field.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        },
        Edit::AddTo(_, item) => drop(list()?.append(item.as_str().into())),
        Edit::RemoveFrom(_, item) => {
            list()?
                .elements()
                .into_iter()
                .filter(|node| text_of(node).is_some_and(|text| text.trim() == item))
                .for_each(CstNode::remove);
        }
    }
    Ok(())
}
