//! What is wrong is said, and the same on every face.

use std::fs;

use super::*;

#[test]
fn every_face_says_that_the_host_blocks_capture_and_when_the_last_was() {
    let memory = told(&["I live in York."]);
    let file = memory.folder().join(".openclaw/openclaw.json");
    let settings = fs::read_to_string(&file).unwrap().replace("Access\":true", "Access\":false");
    fs::write(file, settings).unwrap();
    for command in ["status", "doctor"] {
        let output = String::from_utf8(memory.command(&[command]).output().unwrap().stdout).unwrap();
        assert_has(&output, "nothing is captured");
        assert_has(&output, "2026-03-01 09:00");
    }
}

#[test]
fn warnings_and_a_new_brain_are_told_on_the_terminal() {
    let memory = told(&[]);
    let mut command = memory.command(&["--db", "mistyped.db", "status"]);
    let output = command.env("CAUSEWAY_PACKAGE", memory.folder()).output().unwrap();
    let remarks = String::from_utf8(output.stderr).unwrap();
    assert_has(&remarks, "there was no mistyped.db");
    assert_has(&remarks, "causeway: embedding is failing");
}
