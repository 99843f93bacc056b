//! A model run in this process by fastembed, on ONNX Runtime.

use std::{
    collections::HashMap,
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fmt::Display,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use causeway_core::{
    AtPath, Embedding, Error, Result, signs,
    text::{self, Form, Word},
};
use fastembed::{InitOptionsUserDefined, OutputKey, Pooling, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};
use object::{Object, ObjectSegment};
use once_cell::sync::OnceCell;
use parking_lot::{RwLock, RwLockReadGuard};
use unicode_script::{Script, UnicodeScript};

use crate::model::{Model, TOKENIZER_FILES};

const MOST_TOKENS: usize = 256;
/// A model was not trained on a script that has fewer entries than this in its vocabulary.
const TRAINED_VOCABULARY: usize = 1000;
/// Words of a language that a model knows take about this many tokens. Foreign ones shatter into more.
const FLUENT_TOKENS_PER_WORD: f32 = 1.8;

static EXITING: AtomicBool = AtomicBool::new(false);
static IN_USE: RwLock<()> = RwLock::new(());

/// Waits until no thread is inside ONNX Runtime, and lets none in again. Its static destructors
/// crash a process that exits while a model loads or runs.
pub fn quiesce() {
    EXITING.store(true, Ordering::SeqCst);
    drop(IN_USE.try_write_for(Duration::from_secs(10)));
}

fn enter() -> Result<RwLockReadGuard<'static, ()>> {
    let guard = IN_USE.read();
    if EXITING.load(Ordering::SeqCst) { Err(Error::Closed) } else { Ok(guard) }
}

pub(crate) fn runtime_name() -> String {
    format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")
}

pub(crate) fn runtime_in(folders: &[PathBuf]) -> Option<PathBuf> {
    let mut present = folders.iter().map(|folder| folder.join(runtime_name())).filter(|path| path.is_file());
    present.clone().find(|path| check_whole(path).is_ok()).or(present.next())
}

/// Loading a library that was cut short kills the process, at the first touch of a page that is not there.
pub(crate) fn check_whole(library: &Path) -> Result<()> {
    let file = std::fs::File::open(library).at(library)?;
    let length = file.metadata().at(library)?.len();
    let is_whole = |parsed: object::File<_>| {
        parsed.segments().map(|segment| segment.file_range()).all(|(start, size)| start.saturating_add(size) <= length)
    };
    match object::File::parse(&object::ReadCache::new(file)).is_ok_and(is_whole) {
        true => Ok(()),
        false => Err(Error::Model(format!("{} is damaged or incomplete", library.display()))),
    }
}

/// Loads the runtime explicitly: left to find it by itself, `ort` panics or hangs when it is missing.
fn environment(folders: &[PathBuf], chosen: Option<&Path>) -> Result<ort::environment::Environment> {
    static ENVIRONMENT: OnceCell<ort::environment::Environment> = OnceCell::new();
    let load = || {
        let path = chosen.map(Path::to_owned).or_else(|| runtime_in(folders));
        let path = path.ok_or_else(|| Error::Model(format!("ONNX Runtime ({}) is missing", runtime_name())))?;
        let unusable = |error: &dyn Display| Error::Model(format!("ONNX Runtime cannot be used: {error}"));
        check_whole(&path).map_err(|error| unusable(&error))?;
        ort::init_from(path)
            .map_err(|error| unusable(&error))?
            .with_telemetry(false)
            .build()
            .map_err(|error| unusable(&error))
    };
    ENVIRONMENT.get_or_try_init(load).cloned()
}

pub(crate) struct Local {
    model: TextEmbedding,
    pooling: Option<Pooling>,
    scripts: Vec<Script>,
}

impl Local {
    pub fn load(model: &Model, folders: &[PathBuf], runtime: Option<&Path>) -> Result<Self> {
        let _inside = enter()?;
        let environment = environment(folders, runtime)?;
        let (folder, hub) = model.locate(folders)?;
        let read = |file: &str| std::fs::read(folder.join(file)).at(&folder.join(file));
        let [tokenizer, config, special, tokenizer_config] = TOKENIZER_FILES.map(read);
        let files = TokenizerFiles {
            tokenizer_file: tokenizer?,
            config_file: config?,
            special_tokens_map_file: special?,
            tokenizer_config_file: tokenizer_config?,
        };
        let mut definition = UserDefinedEmbeddingModel::new(read(&hub.network)?, files);
        for extra in &hub.extras {
            definition =
                definition.with_external_initializer(extra.rsplit('/').next().unwrap_or(extra).into(), read(extra)?);
        }
        // One thread has no pool that could spin, and without the arena no peak is kept.
        let options = InitOptionsUserDefined::new()
            .with_environment(environment)
            .with_execution_providers(vec![ort::ep::CPU::default().with_arena_allocator(false).build()])
            .with_intra_threads(1)
            .with_max_length(MOST_TOKENS);
        let model = TextEmbedding::try_new_from_user_defined(definition, options).map_err(|error| {
            Error::Model(format!("the model in {} is damaged or incomplete: {error}", folder.display()))
        })?;

        let mut census = HashMap::<Script, usize>::new();
        for last in model.tokenizer.get_vocab(false).keys().filter_map(|token| token.chars().last()) {
            *census.entry(script(last)).or_default() += 1;
        }
        let scripts =
            census.into_iter().filter(|&(_, count)| count >= TRAINED_VOCABULARY).map(|(script, _)| script).collect();
        Ok(Self { model, pooling: hub.pooling, scripts })
    }

    pub fn embed(&mut self, text: &str) -> Result<Embedding> {
        let _inside = enter()?;
        let failed = |error: &dyn Display| Error::Model(format!("embedding failed: {error}"));
        let encoding = self.model.tokenizer.encode(text, true).map_err(|error| failed(&error))?;
        let batch = self.model.transform([text], None).map_err(|error| failed(&error))?.into_raw().remove(0);
        let keys =
            [OutputKey::ByName("sentence_embedding"), OutputKey::ByName("last_hidden_state"), OutputKey::ByOrder(0)];
        let pooled = batch.select_and_pool_output(&&keys[..], self.pooling.clone()).map_err(|error| failed(&error))?;
        let mut embedding = Embedding::of_vector(&pooled.iter().copied().collect::<Vec<_>>());

        let words: Vec<Word> = text::words(text).into_iter().filter(|word| word.form == Form::Single).collect();
        let outputs = batch.select_output(&&keys[1..]).map_err(|error| failed(&error))?;
        let width = embedding.vector.len();
        let rows = outputs.as_slice().filter(|rows| rows.len() == width * encoding.len()).unwrap_or_default();
        let mut pieces = vec![0; words.len()];
        for (row, &(start, end)) in rows.chunks(width).zip(encoding.get_offsets()) {
            let index = words.partition_point(|word| word.range.end <= start);
            if let Some(word) = words.get(index).filter(|word| word.range.start < end) {
                pieces[index] += 1;
                if self.knows_script(text, word) {
                    embedding.tokens.push(word.term);
                    embedding.codes.extend(signs(row));
                }
            }
        }
        embedding.readable = self.readable(text, &words, &pieces);
        Ok(embedding)
    }

    fn knows_script(&self, text: &str, word: &Word) -> bool {
        text[word.range.clone()]
            .chars()
            .next()
            .is_some_and(|first| !first.is_alphabetic() || self.scripts.contains(&script(first)))
    }

    fn readable(&self, text: &str, words: &[Word], pieces: &[usize]) -> f32 {
        let known: Vec<_> = words
            .iter()
            .zip(pieces)
            .filter(|(word, _)| self.knows_script(text, word))
            .map(|(_, &pieces)| pieces)
            .collect();
        if words.is_empty() || known.is_empty() {
            return f32::from(words.is_empty());
        }
        // The added words keep one rare name in a short text from looking like a foreign language.
        let tokens_per_word =
            (known.iter().map(|&pieces| pieces.min(4)).sum::<usize>() + 2) as f32 / (known.len() + 2) as f32;
        (known.len() as f32 / words.len() as f32 * (FLUENT_TOKENS_PER_WORD / tokens_per_word).min(1.0)).powi(2)
    }
}

fn script(c: char) -> Script {
    match c.script() {
        Script::Katakana => Script::Hiragana,
        script => script,
    }
}
