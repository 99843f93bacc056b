//! What each signal is worth. `docs/benchmarks.md` says how these were chosen and what each earns.

// For each standard deviation above the shelf's mean.
pub const WORDS: f32 = 0.15;
pub const VECTOR: f32 = 0.6;
pub const TOKENS: f32 = 1.0;

// In standard deviations.
pub const IDENTIFIER: f32 = 6.0;
pub const SPEAKER: f32 = 5.0;
pub const TIME: f32 = 6.0;
/// For stating a fact, and for a dated one when the question is "when".
pub const FACTS: f32 = 0.5;
pub const DATED: f32 = 1.0;
/// For being a written fact, when the prompt is a remark.
pub const WRITTEN_IN_REMARK: f32 = 4.0;
/// For the logarithm of its length.
pub const SUBSTANCE: f32 = 0.5;

// Shares of another score.
/// Of the messages two and one before it, then one and two after it.
pub const NEIGHBOURS: [f32; 4] = [0.1, 0.2, 0.2, 0.1];
/// More, of a question just before it.
pub const ANSWER: f32 = 0.3;
/// Of the best message of its day.
pub const EPISODE: f32 = 0.4;
/// Of the effect's, left after two steps up a causal chain.
pub const LINKS: f32 = 0.7;
/// Of `TIME`, for what was said in the days after the period.
pub const TOLD_LATE: f32 = 0.5;
/// Of a word's rarity, when it only names the speaker or the date.
pub const ASIDE: f32 = 0.1;
/// Of a pair of characters' rarity, since each of the two counts too.
pub const PAIR: f32 = 0.6;
/// Of words, tokens and context, when the prompt is a remark. The vector takes the rest.
pub const LITERAL_IN_REMARK: f32 = 0.25;
/// Of all, lost for being a reply that was not asked about.
pub const CHATTER: f32 = 0.5;
/// Of its own, lost for being only a question.
pub const ECHO: f32 = 0.5;
/// Of its own, lost for each near-copy above it.
pub const DIVERSITY: f32 = 0.3;
