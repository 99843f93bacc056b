//! `causeway setup` on configurations as people keep them. OpenClaw itself is not started.

use std::{fs, path::PathBuf};

use causeway_tests::{causeway, package, run};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::assert_has;

struct Home(TempDir);

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(home.file(name).parent().unwrap()).unwrap();
            fs::write(home.file(name), text).unwrap();
        }
        home
    }

    /// With the package named as a load path, which spares the copying.
    fn linked(rest: &str) -> String {
        format!("{{load: {{paths: [{}]}}, {rest}}}", json!(package()))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(".openclaw").join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    fn parse(&self, name: &str) -> Value {
        jsonc_parser::parse_to_serde_value(self.read(name).trim_start_matches('\u{feff}'), &Default::default()).unwrap()
    }

    fn setup(&self, args: &[&str]) -> Value {
        serde_json::from_str(&run(causeway(self.0.path()).args(["setup", "--json"]).args(args))).unwrap()
    }

    /// The error message. Nothing may have changed.
    fn refusal(&self, args: &[&str], variables: &[(&str, &str)]) -> String {
        let before = self.read("openclaw.json");
        let output = causeway(self.0.path()).arg("setup").args(args).envs(variables.iter().copied()).output().unwrap();
        assert!(!output.status.success());
        assert_eq!(self.read("openclaw.json"), before);
        assert!(!self.file("extensions/causeway/index.js").exists());
        String::from_utf8(output.stderr).unwrap()
    }
}

#[test]
fn a_fresh_home_is_set_up_once_and_an_upgrade_keeps_the_brain() {
    let home = Home::with(&[]);
    assert_has(&home.setup(&[])["changes"][0].to_string(), "copied the plugin");
    let entry = json!({"enabled": true, "hooks": {"allowConversationAccess": true}});
    assert_eq!(home.parse("openclaw.json"), json!({"plugins": {"entries": {"causeway": entry}}}));
    assert_eq!(home.setup(&[])["changes"], json!([]));

    run(causeway(home.0.path()).args(["remember", "My locker number is 4417."]));
    fs::write(home.file("extensions/causeway/index.js"), "// an older version").unwrap();
    fs::write(home.file("extensions/causeway/dropped.js"), "").unwrap();
    assert_eq!(home.setup(&[])["changes"].as_array().unwrap().len(), 1);
    assert_eq!(home.read("extensions/causeway/index.js"), fs::read_to_string(package().join("index.js")).unwrap());
    assert!(!home.file("extensions/causeway/dropped.js").exists());
    assert_eq!(fs::read_dir(home.file("extensions")).unwrap().count(), 1);
    assert_has(&run(causeway(home.0.path()).args(["search", "locker"])), "4417");
}

#[test]
fn comments_quotes_and_line_endings_stay_as_they_were() {
    let plugins =
        Home::linked("\n    allow: [\n      'telegram', // 聊天\n    ],\n    deny: ['causeway', 'other'],\n  ");
    let text = format!(
        "// My assistant\n{{\n  gateway: {{ auth: {{ token: '${{TOKEN}}' }}, port: 0x4965 }}, /* keep */\n  \
         commands: {{ ownerAllowFrom: ['discord:9'] }},\n  plugins: {plugins},\n}}\n"
    );
    for original in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let home = Home::with(&[("openclaw.json", &original)]);
        home.setup(&["--owner", "Telegram:111"]);
        home.setup(&["--owner", "telegram:111", "--owner", "feishu:ou_1"]);
        let (edited, config) = (home.read("openclaw.json"), home.parse("openclaw.json"));
        assert!(edited.starts_with(original.split("plugins:").next().unwrap()), "{edited}");
        assert_has(&edited, "'telegram', // 聊天");
        assert_eq!(
            edited.matches('\r').count(),
            if original.contains('\r') { edited.matches('\n').count() } else { 0 }
        );
        assert_eq!(config["plugins"]["allow"], json!(["telegram", "causeway"]));
        assert_eq!(config["plugins"]["deny"], json!(["other"]));
        assert_eq!(
            config["plugins"]["entries"]["causeway"]["config"]["owners"],
            json!(["discord:9", "telegram:111", "feishu:ou_1"])
        );
        assert_eq!(config["commands"]["ownerAllowFrom"], json!(["discord:9"]));
    }
}

#[test]
fn an_included_section_is_edited_in_its_own_file() {
    let (main, plugins) = ("{plugins: {$include: './parts/plugins.json5'}}", Home::linked("allow: ['telegram']"));
    let home = Home::with(&[("openclaw.json", main), ("parts/plugins.json5", &plugins)]);
    home.setup(&[]);
    assert_eq!(home.read("openclaw.json"), main);
    assert_eq!(home.read("parts/plugins.json5.before-causeway"), plugins);
    assert_eq!(home.parse("parts/plugins.json5")["allow"], json!(["telegram", "causeway"]));
    assert_eq!(home.setup(&[])["changes"], json!([]));
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_linked_and_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::with(&[("dotfiles/claw.json", &format!("{{plugins: {}}}", Home::linked("")))]);
    fs::set_permissions(home.file("dotfiles/claw.json"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("dotfiles/claw.json", home.file("openclaw.json")).unwrap();
    home.setup(&[]);
    assert!(home.file("openclaw.json").is_symlink());
    assert_has(&home.read("dotfiles/claw.json"), "allowConversationAccess");
    for file in ["dotfiles/claw.json", "dotfiles/claw.json.before-causeway"] {
        assert_eq!(home.file(file).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn what_cannot_be_done_safely_is_refused_with_its_cause() {
    let refusal =
        |config, args, variables| Home::with(&[("openclaw.json", config), ("a.json", "{}")]).refusal(args, variables);
    assert_has(&refusal("{plugins: {", &[], &[]), "openclaw.json");
    assert_has(&refusal("{plugins: []}", &[], &[]), "plugins is not an object");
    assert_has(&refusal("{plugins: {}, plugins: {}}", &[], &[]), "plugins is there twice");
    assert_has(&refusal("{plugins: {$include: ['a.json', 'a.json']}}", &[], &[]), "allowConversationAccess to true");
    assert_has(&refusal("{plugins: {entries: {causeway: {config: {anchr: {}}}}}}", &[], &[]), "anchr");
    assert_has(&refusal("{}", &[], &[("OPENCLAW_NIX_MODE", "1")]), "OPENCLAW_NIX_MODE");
    assert_has(&refusal("{}", &["--owner", "111"], &[]), "such as telegram:");
    assert_has(&refusal("{}", &["--model", "klingon"], &[]), "klingon");
    assert_has(
        &Home::with(&[("openclaw.json", "{}"), ("extensions/causeway/mine.txt", "")]).refusal(&[], &[]),
        "something else",
    );
    let managed = ("npm/projects/p/node_modules/openclaw-causeway/openclaw.plugin.json", "{id: 'causeway'}");
    assert_has(&Home::with(&[("openclaw.json", "{}"), managed]).refusal(&[], &[]), "would ignore a copy");
}

#[test]
fn the_context_engine_is_taken_only_where_it_is_free_and_saves_the_cache() {
    for (model, holder, after, advice) in [
        ("anthropic/claude-opus-5", json!(null), json!("causeway"), None),
        ("anthropic/claude-opus-5", json!("legacy"), json!("causeway"), None),
        ("anthropic/claude-opus-5", json!("lossless-claw"), json!("lossless-claw"), Some("twelve times")),
        ("claude-cli/claude-opus-5", json!(null), json!(null), None),
        ("openai/gpt-6", json!(null), json!(null), None),
        ("deepseek/deepseek-chat", json!(null), json!(null), Some("costs little")),
    ] {
        let plugins = Home::linked(&format!("slots: {{contextEngine: {holder}}}"));
        let home = Home::with(&[(
            "openclaw.json",
            &format!("{{agents: {{defaults: {{model: '{model}'}}}}, plugins: {plugins}}}"),
        )]);
        let said = run(causeway(home.0.path()).arg("setup"));
        assert_eq!(home.parse("openclaw.json")["plugins"]["slots"]["contextEngine"], after, "{model}");
        assert_eq!(said.contains("Causeway is now OpenClaw's context engine"), after == "causeway");
        let doctor = run(causeway(home.0.path()).arg("doctor"));
        assert_eq!(doctor.contains("cache"), advice.is_some(), "{doctor}");
        advice.into_iter().for_each(|advice| assert_has(&doctor, advice));
    }
}

#[test]
fn doctor_warns_of_a_thread_that_the_owner_shares_with_a_guest() {
    for (scope, is_warned) in [("main", true), ("per-channel-peer", false)] {
        let config = format!(
            "{{agents: {{defaults: {{model: 'claude-cli/claude-opus-5'}}}}, session: {{dmScope: '{scope}'}}, \
             channels: {{telegram: {{allowFrom: [111, 222]}}}}, plugins: {}}}",
            Home::linked("")
        );
        let problems =
            Home::with(&[("openclaw.json", &config)]).setup(&["--owner", "telegram:111"])["problems"].to_string();
        assert_eq!(problems.contains("telegram:222 shares your session"), is_warned, "{problems}");
    }
}

#[test]
fn the_multilingual_model_is_proposed_by_the_history_or_else_the_locale() {
    let is_proposed = |locale: &str, typed: Option<&str>| {
        let line = |(n, text): (i64, &str)| {
            let message = json!({"role": "user", "content": format!("{text} {n}"), "timestamp": 1_770_000_000_000 + n});
            format!(
                "{}\n",
                json!({"type": "message", "id": n.to_string(), "timestamp": "2026-02-02T03:00:00Z", "message": message})
            )
        };
        let header = json!({"type": "session", "version": 3, "id": "s"});
        let transcript = format!("{header}\n{}", String::from_iter((0..12).zip(typed.into_iter().cycle()).map(line)));
        let config = format!("{{plugins: {}}}", Home::linked(""));
        let home = Home::with(&[("openclaw.json", &config), ("agents/main/sessions/s.jsonl", &transcript)]);
        let said = run(causeway(home.0.path()).arg("setup").env_remove("LANGUAGE").env("LC_ALL", locale));
        said.contains("--model multilingual")
    };
    let (dutch, english) = ("zet morgen de vuilnis buiten", "put the bins out for me");
    assert_eq!([is_proposed("pl_PL.UTF-8", None), is_proposed("en_GB.UTF-8", None)], [true, false]);
    assert_eq!([is_proposed("en_GB.UTF-8", Some(dutch)), is_proposed("pl_PL.UTF-8", Some(english))], [true, false]);
}
