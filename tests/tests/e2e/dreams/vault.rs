use super::*;

const LATER: &str = "2026-03-06T02:30:00Z";

fn edit(path: &Path, change: impl FnOnce(String) -> String) {
    fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
}

fn dreamt_story() -> (Memory, PathBuf) {
    let memory = story(json!({}));
    dream(&memory, "weekly", NIGHT);
    let vault = vault_of(&memory);
    (memory, vault)
}

#[test]
fn the_vault_has_its_pages_and_every_link_resolves() {
    let memory = story(json!({}));
    let more = [
        "I work at Acme.",
        "We decided to rewrite the Atlas project in Go.",
        "I learned that tests must run before each deploy.",
    ];
    say(&memory, "2026-03-01", &more);
    dream(&memory, "weekly", NIGHT);
    memory.cli(&["vault", "notes"]);
    for root in [vault_of(&memory), memory.folder().join("notes")] {
        let pages = pages(&root);
        let expected = [
            ("index.md", "[[people/Anna|Anna]]"),
            ("people/Anna.md", "Lisbon"),
            ("people/user.md", "## History\n\n- My locker number is 47."),
            ("companies/Acme.md", "I work at Acme."),
            ("projects/Atlas.md", "in Go"),
            ("topics/Elmfield.md", "bench"),
            ("timeline/2026-03.md", "## 2026-03-03"),
            ("events/2026-03.md", "Led to: We decided to postpone"),
            ("decisions/2026.md", "Because: The backup failed"),
            ("lessons/2026.md", "before each deploy"),
            ("relations/2026-03.md", "n0 --> n1"),
        ];
        for (file, words) in expected {
            assert!(pages.get(file).is_some_and(|page| page.contains(words)), "{file} lacks {words:?}: {pages:#?}");
        }
        assert!(pages.values().all(|page| page.starts_with("---\ncauseway: ")));
        assert_links_resolve(&root);
    }
}

#[test]
fn what_the_user_edits_or_adds_is_learned_and_never_overwritten() {
    let (memory, vault) = dreamt_story();
    let (anna, own) = (vault.join("people/Anna.md"), vault.join("people/Boris.md"));
    // As Notepad saves it.
    let as_edited = |page: String| page.replace("Lisbon", "Porto") + "\nAnna is allergic to **peanuts**.\n";
    edit(&anna, |page| format!("\u{feff}{}", as_edited(page).replace('\n', "\r\n")));
    fs::write(&own, "# Boris\n\nBoris lent me a ladder.\n").unwrap();
    say(&memory, "2026-03-05", &["My sister Anna started a bakery."]);

    assert_eq!(dream(&memory, "nightly", LATER)["vaults"][0]["learned"], 3);
    for words in ["My sister Anna lives in Porto.", "Anna is allergic to peanuts.", "Boris lent me a ladder."] {
        let fact = fact_saying(&memory, words);
        assert_eq!((&fact["text"], &fact["basis"], &fact["role"]), (&json!(words), &json!("told"), &json!("user")));
    }
    assert!(json!(facts(&memory, json!({"status": "superseded"}))).to_string().contains("Lisbon"));

    assert_eq!(dream(&memory, "weekly", LATER)["vaults"][0]["learned"], 0);
    let page = fs::read_to_string(&anna).unwrap();
    assert!(page.contains("- My sister Anna lives in Porto.") && page.contains("bakery"), "{page}");
    assert_eq!(page.matches("peanuts").count(), 1, "{page}");
    assert_eq!(fs::read_to_string(&own).unwrap(), "# Boris\n\nBoris lent me a ladder.\n");
    assert_links_resolve(&vault);
}

#[test]
fn files_that_are_not_ours_are_left_alone_and_our_pages_are_no_evidence() {
    let memory = story(json!({}));
    let root = memory.workspace().join("memory");
    fs::create_dir_all(&root).unwrap();
    fs::write(root.join("index.md"), "# Mine\n").unwrap();
    assert_eq!(memory.call("vault", json!({"path": root, "now": NIGHT}))["skipped"], json!(["index.md"]));
    fs::copy(root.join("people/Anna.md"), root.join("people/Anna 1.md")).unwrap();
    fs::write(root.join("timeline/2026-03.md"), b"caf\xe9").unwrap();

    let messages = || memory.call("status", json!({}))["messages"].clone();
    let before = messages();
    let again = memory.call("vault", json!({"path": root, "now": NIGHT}));
    assert_eq!(
        (&again["strays"], &again["unreadable"]),
        (&json!(["people/Anna 1.md"]), &json!(["timeline/2026-03.md"]))
    );
    assert_eq!(fs::read(root.join("timeline/2026-03.md")).unwrap(), b"caf\xe9");
    assert_eq!(fs::read_to_string(root.join("index.md")).unwrap(), "# Mine\n");
    assert!(memory.call("status", json!({}))["problems"].to_string().contains("vault_strays"));
    fs::remove_file(root.join("timeline/2026-03.md")).unwrap();
    memory.call("tick", json!({"now": NIGHT}));
    assert_eq!(messages(), before);
}

#[test]
fn forget_reaches_every_vault_and_the_users_own_lines() {
    let (memory, vault) = dreamt_story();
    let second = memory.folder().join("second");
    memory.call("vault", json!({"path": second, "now": NIGHT}));
    edit(&vault.join("people/user.md"), |page| page + "My safe word is marmalade.\nI keep bees.\n");
    dream(&memory, "nightly", NIGHT);
    edit(&second.join("people/Anna.md"), |page| page.replace("Lisbon.", "Lisbon!"));

    let ids = ["Lisbon", "marmalade", "disk filled"].map(|words| fact_saying(&memory, words)["id"].clone());
    memory.call("forget", json!({"ids": ids, "now": NIGHT}));
    for root in [&vault, &second] {
        let all = format!("{:?}", files(root)).to_lowercase();
        for word in ["lisbon", "anna", "marmalade", "disk filled"] {
            assert!(!all.contains(word), "{word} is still in {root:?}");
        }
        assert_links_resolve(root);
    }
    assert!(pages(&vault)["people/user.md"].contains("\nI keep bees.\n"));
    assert_eq!(dream(&memory, "weekly", LATER)["vaults"][0]["learned"], 0);
}

#[test]
fn cold_diary_pages_are_archived_until_they_are_used_again() {
    let (memory, vault) = dreamt_story();
    fs::write(vault.join("ideas.md"), "See [[2026-03-04]] for the bench.\n").unwrap();
    let (now, before) = ("2026-04-20T12:00:00Z", files(&vault));
    let dry = memory.call("archive", json!({"dryRun": true, "now": now}));
    assert_eq!(files(&vault), before);
    let moved = memory.call("archive", json!({"now": now}))["moved"].clone();
    let expected = ["2026-03-02", "2026-03-03", "2026-W10"]
        .map(|name| json!({"from": format!("dreams/{name}.md"), "to": format!(".archive/2026-03/{name}.md")}));
    assert_eq!((&moved, &dry["moved"]), (&json!(expected), &json!(expected)));
    assert_links_resolve(&vault);

    assert!(memory.anchor(ctx::owner("later"), now, "Where does my sister Anna live?").contains("Lisbon"));
    dream(&memory, "nightly", "2026-04-21T02:30:00Z");
    assert!(vault.join("dreams/2026-03-02.md").exists() && !vault.join(".archive/2026-03/2026-03-02.md").exists());
    assert_links_resolve(&vault);
}

#[test]
fn names_and_words_stay_text() {
    let memory = Memory::new(json!({}));
    let said = |(id, speaker): (usize, &str)| {
        let text = format!("I bought {id} [[hats]] <script>x</script> because my \"cap\" ripped.");
        json!({"id": id.to_string(), "session": "s", "time": "2026-03-02T09:00:00Z", "speaker": speaker, "text": text})
    };
    let speakers = ["../../out", "CON", "a|b]]#c", "a:b", "a?b"];
    memory.call("ingest", json!({"messages": speakers.into_iter().enumerate().map(said).collect::<Vec<_>>()}));
    dream(&memory, "weekly", NIGHT);
    let pages = pages(&vault_of(&memory));
    assert_eq!(pages.keys().filter(|file| file.starts_with("people/")).count(), speakers.len(), "{pages:#?}");
    assert!(pages.values().all(|page| !page.contains("<script") && !page.contains("[[hats")));
    assert_links_resolve(&vault_of(&memory));
}

#[test]
fn a_vault_that_cannot_be_written_shows_in_status_and_spares_the_dream() {
    let memory = story(json!({}));
    fs::write(vault_of(&memory), "in the way").unwrap();
    let dreamt = memory.call("dream", json!({"dream": "nightly", "now": NIGHT}));
    assert!(dreamt["summaries"].as_u64() > Some(0) && dreamt["failures"].to_string().contains("is a file"));
    let problems = || memory.call("status", json!({}))["problems"].to_string();
    assert!(problems().contains("vault is failing"));
    fs::remove_file(vault_of(&memory)).unwrap();
    dream(&memory, "nightly", LATER);
    assert!(!problems().contains("vault is failing") && vault_of(&memory).join("people/Anna.md").exists());
}
