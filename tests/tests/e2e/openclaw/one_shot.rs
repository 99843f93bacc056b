//! The npm tarball, installed by OpenClaw with no network and used without a gateway.

use std::{
    env::consts::{ARCH, OS},
    fs,
};

use causeway_tests::{openclaw::OpenClaw, root};
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, day_of, facts_with};

const TOLD: &str = "I switched to the night train because the flight was cancelled.";

#[test]
fn the_tarball_remembers_between_one_shot_runs_and_its_brain_outlives_it() {
    let host = OpenClaw::new(json!({}));
    let tarball = root().join(format!("dist/causeway-{}-{OS}-{ARCH}.tgz", env!("CARGO_PKG_VERSION")));
    fs::copy(tarball, host.home().join("causeway.tgz")).expect("`cargo xtask dist` has made the tarball");
    let install = || host.run(&["plugins", "install", "npm-pack:causeway.tgz", "--force", "--accept-capabilities"]);
    let say = |session: &str, prompt: &str| {
        host.run(&["agent", "--local", "--session-key", &format!("agent:main:{session}"), "--message", prompt]);
        host.model.request_for(prompt)
    };

    install();
    let setup: Value = serde_json::from_str(&host.run(&["causeway", "setup", "--json"])).unwrap();
    assert_has(&setup["changes"].to_string(), "allowConversationAccess");
    assert!(setup["problems"].as_array().unwrap().iter().all(|problem| problem["advisory"] == true), "{setup}");
    assert!(!host.state().join("extensions/causeway").exists(), "a second copy was made");

    let file = host.state().join("openclaw.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    settings["plugins"]["slots"]["contextEngine"] = "causeway".into();
    fs::write(file, format!("{settings:#}")).unwrap();
    let told = say("one", TOLD);
    assert_eq!(facts_with(&host, "night train")[0]["verdict"], "approved", "the run was reviewed before it exited");

    // An upgrade.
    install();
    let asked = say("two", "Why am I going by rail?");
    assert_has(&asked.anchor(), "flight was cancelled");
    assert_has(&asked.anchor(), &day_of(&host, TOLD));
    assert_lacks(&asked.system(), "cancelled");
    assert_eq!(told.anchor(), "");

    // Imports wait to be reviewed by hand, for which the command borrows the host's model.
    fs::write(host.home().join("notes.md"), "I prefer window seats on long journeys.\n").unwrap();
    host.causeway(&["import", host.home().join("notes.md").to_str().unwrap()]);
    host.run(&["causeway", "review", "run", "--yes"]);
    assert_eq!(facts_with(&host, "window seats")[0]["verdict"], "approved");

    host.run(&["plugins", "uninstall", "causeway", "--force"]);
    assert_eq!(facts_with(&host, "night train").len(), 1);
    assert_lacks(&fs::read_to_string(host.state().join("openclaw.json")).unwrap(), r#""contextEngine": "causeway""#);
}
