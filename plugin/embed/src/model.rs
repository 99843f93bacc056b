//! Which model a setting names, and where its files are.

use std::{
    io::{BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use causeway_core::{Error, Result, config::EmbeddingConfig, digest};
use fastembed::{EmbeddingModel, Pooling, TextEmbedding};

use crate::remote::Service;

pub(crate) const TOKENIZER_FILES: [&str; 4] =
    ["tokenizer.json", "config.json", "special_tokens_map.json", "tokenizer_config.json"];
/// Where a model's folder may keep its network, in order of preference.
const NETWORK_FILES: [&str; 5] =
    ["model_quantized.onnx", "onnx/model_quantized.onnx", "model.onnx", "onnx/model.onnx", "model_optimized.onnx"];

const SEARCHING: &str = "Represent this sentence for searching relevant passages: ";
/// The words in the names of a family of models, and its prefixes.
const PREFIXES: [(&[&str], &str, &str); 8] = [
    (&["e5"], "query: ", "passage: "),
    (&["bge", "en"], SEARCHING, ""),
    (&["bge", "zh"], "为这个句子生成表示以用于检索相关文章：", ""),
    (&["mxbai"], SEARCHING, ""),
    (&["arctic"], SEARCHING, ""),
    (&["nomic"], "search_query: ", "search_document: "),
    (&["modernbert", "embed"], "search_query: ", "search_document: "),
    (&["embeddinggemma"], "task: search result | query: ", "title: none | text: "),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Model {
    Hub(Hub),
    Folder(PathBuf),
    Service(Service),
}

/// A model published on Hugging Face.
#[derive(Clone, Debug, PartialEq)]
pub struct Hub {
    pub(crate) repository: String,
    pub(crate) network: String,
    /// Weights that do not fit in the network's own file.
    pub(crate) extras: Vec<String>,
    pub(crate) pooling: Option<Pooling>,
}

/// False for a model's file that is missing or was cut short.
pub(crate) fn is_whole(path: &Path) -> bool {
    let Ok(file) = std::fs::File::open(path) else { return false };
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let mut file = BufReader::new(file);
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("json") => serde_json::from_reader::<_, serde::de::IgnoredAny>(file).is_ok(),
        Some("onnx") => end_of_fields(&mut file, length) == Some(length),
        _ => length > 0,
    }
}

/// Where the outermost fields of a protocol buffer end, which is past the end of a file that was cut short.
fn end_of_fields(file: &mut BufReader<std::fs::File>, length: u64) -> Option<u64> {
    let number = |file: &mut BufReader<_>| {
        let mut value = 0;
        for (shift, byte) in (0..64).step_by(7).zip(Read::bytes(file)) {
            let byte = byte.ok()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    };
    loop {
        let (is_sized, size) = (number(file)? & 7 == 2, number(file)?);
        file.seek_relative(if is_sized { size.try_into().ok()? } else { 0 }).ok()?;
        let end = file.stream_position().ok()?;
        if end >= length {
            return Some(end);
        }
    }
}

impl Hub {
    fn of(model: &EmbeddingModel) -> Result<Self> {
        let info = TextEmbedding::get_model_info(model).map_err(|error| Error::Config(error.to_string()))?;
        Ok(Self {
            repository: info.model_code.clone(),
            network: info.model_file.clone(),
            extras: info.additional_files.clone(),
            pooling: TextEmbedding::get_default_pooling_method(model),
        })
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        TOKENIZER_FILES.into_iter().chain(self.extras.iter().map(String::as_str)).chain([self.network.as_str()])
    }

    pub(crate) fn folder_under(&self, root: &Path) -> PathBuf {
        root.join("models").join(&self.repository)
    }

    pub(crate) fn folder_in(&self, roots: &[PathBuf]) -> Option<PathBuf> {
        let mut folders = roots.iter().map(|root| self.folder_under(root));
        folders.find(|folder| self.files().all(|file| is_whole(&folder.join(file))))
    }
}

impl Model {
    pub fn named(config: &EmbeddingConfig) -> Result<Self> {
        let name = config.model.as_str();
        if let Some(url) = &config.url {
            if ["english", "multilingual"].contains(&name) {
                return Err(Error::Config("embedding.model: name the model that embedding.url serves".into()));
            }
            return Ok(Self::Service(Service { url: url.clone(), model: name.into(), key: config.api_key.clone() }));
        }
        match (name, name.parse()) {
            ("english", _) => Hub::of(&EmbeddingModel::AllMiniLML6V2Q).map(Self::Hub),
            // The same repository's quantized network is a quarter of the size.
            ("multilingual", _) => Hub::of(&EmbeddingModel::ParaphraseMLMiniLML12V2)
                .map(|hub| Self::Hub(Hub { network: "onnx/model_quantized.onnx".into(), ..hub })),
            (_, Ok(model)) => Hub::of(&model).map(Self::Hub),
            _ if Path::new(name).is_absolute() => Ok(Self::Folder(name.into())),
            _ => Err(Error::Config(format!(
                "embedding.model: {name:?} is not \"english\", \"multilingual\", a fastembed model such as \
                 \"BGESmallZHV15\", or the absolute path of a folder"
            ))),
        }
    }

    pub fn is_default(&self) -> bool {
        Self::named(&EmbeddingConfig::default()).is_ok_and(|default| default == *self)
    }

    pub fn name(&self) -> String {
        match self {
            Self::Hub(hub) => hub.repository.clone(),
            Self::Folder(folder) => folder.display().to_string(),
            Self::Service(service) => service.model.clone(),
        }
    }

    /// Recorded with each vector, since those of different models cannot be compared.
    pub fn id(&self) -> i64 {
        let mut parts = vec![self.name()];
        parts.extend(if let Self::Hub(hub) = self { Some(hub.network.clone()) } else { None });
        parts.extend(Some(self.prefixes().1.to_owned()).filter(|prefix| !prefix.is_empty()));
        digest(&Vec::from_iter(parts.iter().map(String::as_str)))
    }

    /// What its makers trained it to find before a query, and before a passage.
    pub(crate) fn prefixes(&self) -> (&'static str, &'static str) {
        let name = self.name().to_lowercase();
        let name = name.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
        let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
        let family = PREFIXES.iter().find(|(family, ..)| family.iter().all(|word| words.contains(word)));
        family.map_or(("", ""), |&(_, query, passage)| (query, passage))
    }

    /// The model's folder, and what to load from it.
    pub(crate) fn locate(&self, roots: &[PathBuf]) -> Result<(PathBuf, Hub)> {
        let found = match self {
            Self::Hub(hub) => hub.folder_in(roots).map(|folder| (folder, hub.clone())),
            Self::Folder(folder) => NETWORK_FILES.iter().find(|file| folder.join(file).is_file()).map(|&network| {
                let pooling = Some(pooling_in(folder));
                (folder.clone(), Hub { repository: self.name(), network: network.into(), extras: Vec::new(), pooling })
            }),
            Self::Service(_) => None,
        };
        found.ok_or_else(|| Error::Model(format!("the embedding model {} is missing", self.name())))
    }
}

/// As sentence-transformers records it.
fn pooling_in(folder: &Path) -> Pooling {
    let config = std::fs::read(folder.join("1_Pooling/config.json")).ok();
    let config: Option<serde_json::Value> = config.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    if config.is_some_and(|config| config["pooling_mode_cls_token"] == true) { Pooling::Cls } else { Pooling::Mean }
}
