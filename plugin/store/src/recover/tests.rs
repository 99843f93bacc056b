//! Migration, which needs a format that does not exist yet.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use causeway_core::{Error, Result};
use rusqlite::Connection;

use super::{open, set_aside};
use crate::{
    backups,
    database::{Database, FORMAT, STEPS},
    ending::give_ending,
    file::resolve,
};

const ROWS: u32 = 3000;
const NEXT: &str =
    "ALTER TABLE ledger ADD COLUMN twice TEXT; UPDATE ledger SET twice = value || value WHERE key LIKE 'row%';";
/// Makes the test program the process that migrates, and is killed.
const VICTIM: &str = "CAUSEWAY_TEST_MIGRATE";

fn old_brain(path: &Path) {
    let database = Database::open(path, |_| Ok(())).unwrap();
    database.write(|db| (0..ROWS).try_for_each(|row| db.put_entry(&format!("row{row}"), &"text ".repeat(40)))).unwrap();
}

fn migrate(path: &Path, step: &str) -> Result<Database> {
    Database::open_in_format(path, &[STEPS, &[step]].concat(), |database| backups::add(database).map(drop))
}

/// The format of a file, which must be sound and wholly in that format.
fn format_of(path: &Path) -> u32 {
    let connection = Connection::open(path).unwrap();
    let sql =
        "SELECT * FROM pragma_integrity_check, pragma_user_version, (SELECT count(*) FROM pragma_table_info('ledger'))";
    let (finding, format, columns): (String, u32, u32) = connection.query_row(sql, [], |row| row.try_into()).unwrap();
    assert_eq!((finding.as_str(), columns), ("ok", 2 + format - FORMAT));
    let filled =
        format!("SELECT count({}) FROM ledger WHERE key LIKE 'row%'", if format > FORMAT { "twice" } else { "value" });
    assert_eq!(connection.query_row(&filled, [], |row| row.get(0)), Ok(ROWS));
    format
}

#[test]
fn a_migration_takes_a_backup_first_and_one_that_fails_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("brain.db");
    old_brain(&path);
    assert!(migrate(&path, &format!("{NEXT} DROP TABLE absent;")).is_err());
    assert_eq!(format_of(&path), FORMAT);

    migrate(&path, NEXT).unwrap();
    assert_eq!((format_of(&path), format_of(&backups::list(&path)[0].path)), (FORMAT + 1, FORMAT));
    assert!(matches!(open(&path, None), Err(Error::NewerFormat { .. })));
}

#[test]
fn a_killed_migration_leaves_one_format_or_the_other() {
    if let Some(path) = std::env::var_os(VICTIM) {
        eprintln!("starting");
        return drop(migrate(path.as_ref(), NEXT).unwrap());
    }
    let rounds = std::env::var("CAUSEWAY_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    let (mut random, mut took, mut kills) = (fastrand::Rng::with_seed(5), Duration::MAX, [0; 2]);
    while kills.iter().sum::<usize>() < rounds {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("brain.db");
        old_brain(&path);
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["a_killed_migration", "--nocapture"])
            .env(VICTIM, &path)
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut victim = command.spawn().unwrap();
        assert_eq!(BufReader::new(victim.stderr.take().unwrap()).lines().next().unwrap().unwrap(), "starting");
        let (start, limit) = (Instant::now(), took.min(Duration::from_secs(600)).mul_f64(random.f64()));
        while victim.try_wait().unwrap().is_none() && start.elapsed() < limit {
            std::thread::sleep(Duration::from_micros(200));
        }
        victim.kill().unwrap();
        let ending = victim.wait().unwrap();
        assert_ne!(ending.code(), Some(101), "the migration failed");
        let format = format_of(&path);
        match ending.success() {
            true => took = start.elapsed(),
            false => kills[(format - FORMAT) as usize] += 1,
        }
        assert!(format == FORMAT || format_of(&backups::list(&path)[0].path) == FORMAT);
        migrate(&path, NEXT).unwrap();
        assert_eq!(format_of(&path), FORMAT + 1);
    }
    println!("{} kills left the old format, {} the new", kills[0], kills[1]);
}

#[cfg(unix)]
#[test]
fn a_brain_gets_its_new_ending_only_when_closed_and_keeps_its_name_and_its_backups() {
    let folder = tempfile::tempdir().unwrap();
    let (name, file) = (folder.path().join("brain.db"), folder.path().join("brain.sqlite"));
    old_brain(&name);
    let opened = open(&name, None).unwrap();
    let backup = backups::add(&opened).unwrap().path;
    assert!(give_ending(&name, "sqlite").is_err() && !name.is_symlink() && !file.exists());
    drop(opened);

    give_ending(&name, "sqlite").unwrap();
    assert_eq!((resolve(&name).unwrap(), format_of(&name)), (file.clone(), FORMAT));
    // It is recovered from the backups that it had before.
    std::fs::remove_file(&file).unwrap();
    drop(open(&resolve(&name).unwrap(), None).unwrap());
    assert_eq!(format_of(&name), FORMAT);

    // A backup that is moved into the link's place becomes the brain, and the other is kept.
    std::fs::rename(backup, &name).unwrap();
    give_ending(&name, "sqlite").unwrap();
    assert!(name.is_symlink() && Database::is_backup(&file));
    assert_eq!(format_of(&set_aside(&file)[0].join("brain.db")), FORMAT);
}
