//! The compiler keeps the order of the engine's crates. This keeps the order of the modules inside them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use causeway_tests::root;

const CRATES: [&str; 9] = ["core", "wire", "store", "embed", "recall", "learn", "dream", "transfer", "brain"];

type Uses = BTreeMap<String, BTreeSet<String>>;

/// All of a module's code, without its comments and its tests.
fn source(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| source(&entry.unwrap().path())).collect();
    }
    let is_code = path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs");
    let code = if is_code { fs::read_to_string(path).unwrap() } else { String::new() };
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).map(|line| format!("{line}\n")).collect()
}

/// The first names of the paths that start at `crate::`.
fn named(code: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for rest in code.split("crate::").skip(1) {
        let (mut depth, mut name, mut is_first) = (0, String::new(), true);
        for c in rest.chars() {
            if c.is_alphanumeric() || c == '_' {
                name.extend(is_first.then_some(c));
                continue;
            }
            is_first &= name.is_empty();
            names.extend(Some(std::mem::take(&mut name)).filter(|name| !name.is_empty()));
            depth += i32::from(c == '{') - i32::from(c == '}');
            is_first |= c == ',' && depth == 1;
            if depth <= 0 {
                break;
            }
        }
    }
    names
}

/// The modules that are left once those that use none of the others have been taken away, again and again.
fn entangled(mut uses: Uses) -> Vec<String> {
    while let Some(free) =
        uses.iter().find(|(own, used)| used.iter().all(|other| other == *own || !uses.contains_key(other)))
    {
        uses.remove(&free.0.clone());
    }
    uses.into_keys().collect()
}

#[test]
fn a_cycle_is_found() {
    let uses = |last| {
        let modules = [("a", "use crate::{x::{c, d}, b::B};"), ("b", "crate::c::run()"), ("c", last)];
        Uses::from_iter(modules.map(|(name, code)| (name.into(), named(code))))
    };
    assert_eq!(entangled(uses("use crate::a::A;")), ["a", "b", "c"]);
    assert_eq!(entangled(uses("use crate::x::a;")), [] as [&str; 0]);
}

#[test]
fn no_modules_of_the_engine_use_each_other() {
    for name in CRATES {
        let files =
            fs::read_dir(root().join("plugin").join(name).join("src")).unwrap().map(|entry| entry.unwrap().path());
        let mut uses = Uses::new();
        for path in files.filter(|path| !path.ends_with("lib.rs")) {
            uses.entry(path.file_stem().unwrap().to_str().unwrap().into()).or_default().extend(named(&source(&path)));
        }
        // A name that the crate's root passes on would hide which module it is from.
        let hidden: Vec<_> =
            uses.values().flatten().filter(|used| !uses.contains_key(*used) && *used != "named_enum").collect();
        assert_eq!(hidden, [] as [&String; 0], "{name} should name these by their modules");
        assert_eq!(entangled(uses), [] as [&str; 0], "in {name}");
    }
}
