//! The default model on one thread, and nothing else: the least that semantic recall can cost.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    sync::LazyLock,
};

use anyhow::Result;
use causeway_tests::package;
use fastembed::{InitOptionsUserDefined, Pooling, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};

/// A process may have only one.
static ENVIRONMENT: LazyLock<ort::environment::Environment> = LazyLock::new(|| {
    let runtime = ort::init_from(package().join(format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")));
    runtime.expect("the package has ONNX Runtime").with_telemetry(false).build().expect("ONNX Runtime starts")
});

pub struct Floor(TextEmbedding);

impl Floor {
    pub fn load() -> Result<Self> {
        let read = |name: &str| fs::read(package().join("models/Xenova/all-MiniLM-L6-v2").join(name));
        let files = TokenizerFiles {
            tokenizer_file: read("tokenizer.json")?,
            config_file: read("config.json")?,
            special_tokens_map_file: read("special_tokens_map.json")?,
            tokenizer_config_file: read("tokenizer_config.json")?,
        };
        let model =
            UserDefinedEmbeddingModel::new(read("onnx/model_quantized.onnx")?, files).with_pooling(Pooling::Mean);
        let options = InitOptionsUserDefined::new().with_environment(ENVIRONMENT.clone()).with_intra_threads(1);
        Ok(Self(TextEmbedding::try_new_from_user_defined(model, options)?))
    }

    pub fn embed(&mut self, text: &str) -> Result<Vec<f32>> {
        Ok(self.0.embed([text], None)?.remove(0))
    }
}
