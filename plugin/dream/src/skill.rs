//! A lesson written out as a skill: a folder with a SKILL.md that the host loads.

use std::{fs, io::ErrorKind, sync::Arc};

use causeway_core::{
    AtPath, Caller, Error, Fact, FactId, Kind, Language, Result, day_of,
    text::{self, Form},
};
use causeway_store::{Reader, Store};
use causeway_wire::{MakeSkill, Skill};

const LONGEST_NAME: usize = 64;
const NAME_WORDS: usize = 4;
/// In bytes, which is how the host counts.
const LONGEST_DESCRIPTION: usize = 156;
const LONGEST_TASK: usize = 300;

fn lesson_meant(reader: &Reader, words: &str) -> Result<Arc<Fact>> {
    let graph = reader.graph()?;
    if let Ok(id) = words.trim().parse() {
        let fact = graph.require(id)?;
        return match (fact.kind, fact.is_current()) {
            (Kind::Lesson, true) => Ok(fact),
            _ => Err(Error::Invalid(format!("{id} is a {} {}, not a current lesson", fact.status, fact.kind))),
        };
    }
    let wanted = text::gist(words);
    let scored =
        graph.current(Kind::Lesson).map(|lesson| (text::gist(&lesson.text).intersection(&wanted).count(), lesson));
    let best = scored.filter(|&(shared, _)| shared * 2 > wanted.len()).max_by_key(|&(shared, _)| shared);
    best.map(|(_, lesson)| lesson.clone()).ok_or_else(|| Error::NotFound(format!("no lesson matches {words:?}")))
}

fn is_valid_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    name.len() <= LONGEST_NAME && name.split('-').all(is_word)
}

fn name_for(about: &str, lesson: FactId) -> String {
    let words = text::words(about).into_iter().filter(|word| word.form == Form::Single);
    let words = words.map(|word| about[word.range].to_lowercase()).filter(|word| is_valid_name(word));
    let name = words.take(NAME_WORDS).collect::<Vec<_>>().join("-");
    if is_valid_name(&name) { name } else { format!("lesson-{:014x}", lesson.0) }
}

pub fn make_skill(store: &Store, caller: &Caller, request: &MakeSkill) -> Result<Skill> {
    caller.administers(&store.config)?;
    let (lesson, task, skills) = store.read(&caller.reads(&store.config)?, |reader| {
        let lesson = lesson_meant(reader, &request.lesson)?;
        let corrected = reader.message(lesson.evidence[0].message)?.filter(|first| !first.text.contains(&lesson.quote));
        let task = corrected.map(|task| text::clip(&text::one_line(&task.text), LONGEST_TASK));
        Ok((
            lesson,
            task,
            request.into.clone().or_else(|| Some(reader.config.workspace_of(reader.scope)?.join("skills"))),
        ))
    })?;
    let skills = skills.ok_or_else(|| {
        Error::Invalid("into: name the folder of skills, since this agent's workspace is not known".into())
    })?;

    let language = Language::of(&lesson.text);
    let task = task.map(|task| language.phrase("task", &[&task]));
    let points: Vec<_> = task.iter().map(String::as_str).chain(lesson.text.lines()).collect();
    let about = points[0].strip_prefix(&language.phrase("task", &[])).unwrap_or(points[0]);
    let name = request.name.clone().unwrap_or_else(|| name_for(about, lesson.id));
    if !is_valid_name(&name) {
        let rule = format!("lower-case letters and digits, joined by hyphens, at most {LONGEST_NAME} in all");
        return Err(Error::Invalid(format!("name: {name:?} is not {rule}")));
    }
    let mut description = language.phrase("skill_description", &[&text::one_line(about)]);
    if description.len() > LONGEST_DESCRIPTION {
        let fits = description.char_indices().map(|(at, _)| at).take_while(|&at| at <= LONGEST_DESCRIPTION).last();
        description.replace_range(fits.unwrap_or(0).., "…");
    }
    // A JSON string is a YAML one.
    let [quoted_name, description] = [&name, &description].map(|words| serde_json::Value::from(words.as_str()));
    let source = language.phrase("skill_source", &[&day_of(lesson.last_said(), &store.zone), &lesson.id]);
    let bare_name = if name.contains('-') && name.starts_with(char::is_alphabetic) {
        name.clone()
    } else {
        quoted_name.to_string()
    };
    let page = format!(
        "---\nname: {bare_name}\ndescription: {description}\n---\n\n# {name}\n\n{source}\n\n- {}\n",
        points.join("\n- ")
    );

    let folder = skills.join(&name);
    fs::create_dir_all(&skills).at(&skills)?;
    match fs::create_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            return Err(Error::Invalid(format!(
                "{} exists and was left as it is; choose another name",
                folder.display()
            )));
        }
        made => made.at(&folder)?,
    }
    let path = folder.join("SKILL.md");
    fs::write(&path, page).at(&path).inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
    Ok(Skill { name, path, lesson: lesson.id })
}
