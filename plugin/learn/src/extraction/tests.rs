use std::{path::Path, sync::Arc};

use causeway_core::{Caller, Config, Error, Fact, FactId, Moment, Origin, Status};
use causeway_store::{Keeper, WholeWriter};
use causeway_wire::{Facts, Given, Ingest, Remember};
use jiff::{Timestamp, ToSpan};

use super::*;
use crate::inbox::Inbox;

struct Unkept;

impl Keeper for Unkept {
    fn erase(&self, whole: &WholeWriter, messages: &[Message]) -> Result<()> {
        crate::bury(whole, messages).map(drop)
    }
    fn wake(&self) {}
    fn suspect_damage(&self) {}
}

fn inbox(folder: &Path) -> Inbox {
    let config = Config { timezone: Some("UTC".into()), ..Config::default() };
    Inbox::new(Store::open(config, folder.join("brain.db"), 0, Arc::new(Unkept)).unwrap().into())
}

/// What is current after the sentences were said on successive days, and stored in the given order.
fn current(said: &[&str], order: impl Iterator<Item = usize>) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let inbox = inbox(folder.path());
    let (store, owner) = (&inbox.store, Caller::owner("main"));
    for day in order {
        let time = Moment::Exact("2026-03-02T09:00:00Z".parse::<Timestamp>().unwrap() + (day as i64 * 24).hours());
        let (id, text) = (day.to_string(), said[day].into());
        let given = Given { id, session: "s".into(), time, speaker: "user".into(), text, role: Role::User };
        inbox.ingest(&owner, Ingest { messages: vec![given], source: None }).unwrap();
        extract_some(store).unwrap();
    }
    let facts = causeway_recall::facts(
        store,
        &owner,
        &Facts { status: Some(Status::Current), ..Facts::default() },
        jiff::Timestamp::MAX,
    )
    .unwrap();
    facts.facts.iter().map(|fact| fact.quote.clone()).collect()
}

fn check(rows: &[&[&str]], expected: impl Fn(&[&str]) -> Vec<String>) {
    let mut wrong = Vec::new();
    for said in rows {
        let found = [current(said, 0..said.len()), current(said, (0..said.len()).rev())];
        wrong.extend(
            found.iter().filter(|found| **found != expected(said)).map(|found| format!("{said:?} leaves {found:?}")),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_last_word_wins_in_whatever_order_it_is_stored() {
    let rows: &[&[&str]] = &[
        &["My locker number is 47.", "My locker number is now 52."],
        &["My locker number is 47.", "My locker number is 52.", "My locker number is 9."],
        &["I live in Leeds.", "I moved to Lisbon."],
        &["I work at Northwind.", "I now work at Contoso."],
        &["My favourite colour is green.", "My favourite colour is orange."],
        &["My dentist is Dr. Okafor.", "My dentist is now Dr. Lindqvist."],
        &["I like jazz.", "I don't like jazz anymore."],
        &["I drink coffee.", "I no longer drink coffee."],
        &["We use MySQL.", "We switched from MySQL to Postgres."],
        &["We decided to use MySQL for billing.", "We decided to use Postgres for billing instead."],
        &["The standup is at 9:30.", "The standup moved to 10:15."],
        &["The launch is on March 20.", "Actually, the launch is on April 2."],
        &["My phone number is 555-0101.", "I changed my phone number to 555-0199."],
        &["Always use tabs.", "From now on, use spaces instead of tabs."],
        &["Always reply in French.", "From now on, reply in German."],
        &["Call me Sam.", "From now on, call me Samira."],
        &["I will send the contract to Priya.", "I sent the contract to Priya."],
        &["I prefer tea.", "Actually, I prefer coffee now, not tea."],
        &["My rent is 950.", "My rent went up to 1020."],
        &["I live in Berlin.", "i moved to munich last month"],
        &["My manager is Priya.", "Tom is my manager now."],
        &["I work at Stripe.", "I quit Stripe."],
        &["Never use emojis.", "You can use emojis again."],
        &["不要再用表情了", "可以用表情了"],
        &["我在阿里上班", "我从阿里离职了"],
        &["我的車位是B12", "車位換到C08了"],
        &["我的工号是4721。", "我的工号改成5832了。"],
        &["我住在杭州。", "我搬到苏州了。"],
        &["我最喜欢的颜色是绿色。", "我最喜欢的颜色是橙色。"],
        &["我喜欢喝咖啡。", "我不喜欢喝咖啡了。"],
        &["我们用MySQL。", "我们从MySQL迁移到Postgres了。"],
        &["例会时间是周一九点。", "例会时间改到周三十点。"],
        &["我要把合同发给小王。", "我把合同发给小王了。"],
    ];
    check(rows, |said| vec![said[said.len() - 1].into()]);
}

#[test]
fn a_true_fact_is_not_retired_by_a_similar_one() {
    let rows: &[&[&str]] = &[
        &["My locker number is 47.", "My room number is 52."],
        &["My sister lives in Porto.", "My brother lives in Leeds."],
        &["I live in Leeds.", "My sister moved to Lisbon."],
        &["I like jazz.", "I like hiking."],
        &["I'm allergic to sesame.", "I'm allergic to penicillin."],
        &["My sister is Ana.", "My sister is a nurse."],
        &["My bike is a Brompton.", "My bike is broken."],
        &["My friend is Priya.", "My other friend is Tomas."],
        &["We use Postgres for billing.", "We use Redis for sessions."],
        &["We use MySQL for the blog.", "We switched billing from MySQL to Postgres."],
        &["Ana's birthday is May 3.", "Tomas's birthday is June 9."],
        &["The staging server is called heron.", "The production server is called crane."],
        &["Always use tabs.", "Always run the linter."],
        &["I will send the contract to Priya.", "I sent the invoice to Priya."],
        &["I drink coffee.", "I don't drink coffee after 4pm."],
        &["I have a dog named Rex.", "I now have a cat named Miso."],
        &["I live in Berlin.", "We moved to Postgres."],
        &["I live in Berlin.", "I moved to Paris in 2009."],
        &["I work at Stripe.", "I'm working at Starbucks this afternoon."],
        &["My wife is Anna.", "My wife is Italian."],
        &["I drive a Honda Civic.", "I drive a forklift at work."],
        &["我叫李明。", "我叫了外卖"],
        &["我住在北京。", "我今晚住酒店"],
        &["我在腾讯工作。", "我今天在咖啡馆工作"],
        &["我的工号是4721。", "我的房间号是5832。"],
        &["我喜欢喝咖啡。", "我喜欢爬山。"],
        &["我住在杭州。", "我姐姐搬到苏州了。"],
        &["我对花生过敏。", "我对青霉素过敏。"],
    ];
    check(rows, |said| said.iter().map(ToString::to_string).collect());
}

#[test]
fn a_repeat_reinforces_and_a_return_is_no_repeat() {
    assert_eq!(current(&["I prefer aisle seats.", "I really prefer aisle seats!"], 0..2), ["I prefer aisle seats."]);
    let there_and_back = ["I live in Leeds.", "I moved to Lisbon.", "I live in Leeds now."];
    assert_eq!(current(&there_and_back, 0..3), ["I live in Leeds now."]);
}

#[test]
fn a_writer_cannot_reach_into_another_audience() {
    let folder = tempfile::tempdir().unwrap();
    let inbox = inbox(folder.path());
    let (store, owner) = (&inbox.store, Caller::owner("main"));
    let said = Remember { text: "I live in Leeds.".into(), ..Remember::default() };
    crate::remember(&inbox, &owner, &said, Timestamp::now()).unwrap();
    let (own, other) = (store.config.scope(&owner.origin), store.config.scope(&Origin::local("other")));
    let read = || store.read(&own, |reader| Ok(Fact::clone(reader.graph()?.all().next().unwrap()))).unwrap();
    let fact = read();

    let propose = |operation| store.write(&other, |writer| reconcile(writer, Author::Import, operation));
    for forged in [Fact { pinned: true, ..fact.clone() }, Fact { id: FactId(1), ..fact.clone() }] {
        assert!(matches!(propose(Operation::Restore(forged)), Err(Error::Denied(_))));
    }
    assert_eq!(propose(Operation::Erase(fact.sources().collect())).unwrap(), []);
    assert_eq!(read(), fact);
}
