use causeway_core::{Kind, Statement};
use jiff::civil::Date;

use super::{Voice, statements};

/// A Wednesday.
const TODAY: Date = jiff::civil::date(2026, 3, 4);

fn found(text: &str) -> Vec<Statement> {
    statements(text, TODAY, Voice::User)
}

/// Reports every row that differs, not only the first.
fn check(rows: &[(&str, &str)], describe: impl Fn(&Statement) -> String) {
    let described = |text| found(text).iter().map(&describe).collect::<Vec<_>>().join(" | ");
    let wrong = rows.iter().filter(|(text, expected)| described(text) != *expected);
    let wrong: Vec<_> =
        wrong.map(|(text, expected)| format!("{text}\n    is {:?}, not {expected:?}", described(text))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn kinds() {
    let rows = [
        ("We decided to use Postgres for the ledger.", "decision"),
        ("Let's go with the blue tiles.", "decision"),
        ("I prefer aisle seats.", "preference"),
        ("I don't eat pork.", "preference"),
        ("Always answer in British English.", "rule"),
        ("From now on, don't use emoji.", "rule"),
        ("Never push to main without asking.", "rule"),
        ("In this repo, use pnpm.", "rule"),
        ("I will send the contract to Priya on Friday.", "commitment"),
        ("Remind me to renew the passport in June.", "commitment"),
        ("I learned that the cache must be warmed before a deploy.", "lesson"),
        ("The nightly backup failed.", "problem"),
        ("We switched from MySQL to Postgres.", "change"),
        ("I adopted a greyhound yesterday.", "event"),
        ("Ran five kilometres.", "event"),
        ("I sold the piano this morning.", "event"),
        ("The landlord raised the rent by 20%.", "event"),
        ("A pipe burst in the basement.", "event"),
        ("The flight was cancelled.", "event"),
        ("地下室的水管爆了。", "event"),
        ("为了避免缺货，我们租了一间库房。", "event"),
        ("from now on no emojis", "rule"),
        ("pls stop using emojis", "rule"),
        ("Can you always reply in French?", "rule"),
        ("Whenever you change the schema, add a migration.", "rule"),
        ("我希望你以后都用中文回答", "rule"),
        ("以后跟我说中文的时候，请用简体字。", "rule"),
        ("我上周五去了医院", "event"),
        ("Please keep your answers short.", "rule"),
        ("My locker number is 47.", "fact"),
        ("I'm allergic to sesame.", "fact"),
        ("The staging server is called heron.", "fact"),
        ("My sister Ana lives in Porto and I work at Northwind.", "fact | fact"),
        ("The build breaks on Windows.", "problem"),
        ("I'm vegetarian, so what should I cook tonight?", "fact"),
        ("我们决定用Postgres做账本。", "decision"),
        ("我喜欢靠窗的座位。", "preference"),
        ("我不吃香菜", "preference"),
        ("以后回答都用中文。", "rule"),
        ("我明天要把合同发给小王。", "commitment"),
        ("这次的教训是上线前必须先备份。", "lesson"),
        ("昨晚数据库备份失败了。", "problem"),
        ("我们从MySQL迁移到Postgres了。", "change"),
        ("我昨天领养了一只猫。", "event"),
        ("我的工号是4721。", "fact"),
        ("我對花生過敏。", "fact"),
    ];
    check(&rows, |statement| statement.kind.to_string());
}

#[test]
fn what_nobody_asserts_is_no_fact() {
    let rows = [
        "Should we use Postgres?",
        "what is my locker number",
        "I need a bigger desk lamp, don't I.",
        "I last used it about two years ago.",
        "Lunch breaks are pretty nice.",
        "We're so relieved the inspector came.",
        "I'm not giving up yet.",
        "I bought that lamp for the hallway.",
        "We need tools like that in the workshop.",
        "Took some patience.",
        "I have walked to work since then.",
        "Yesterday I noticed something that worried me.",
        "I wrote about this to the council.",
        "We sold a ton.",
        "If I moved to Lisbon, I would cycle to work.",
        "Maybe we will switch to Postgres.",
        "I think the disk is full.",
        "Imagine this. I live in Paris.",
        "Translate into French: I live in Paris.",
        "She wrote \"I live in Paris\".",
        "> I live in Paris.",
        "```\nI live in Paris.\n```",
        "Thanks, that's great!",
        "I'm so tired today.",
        "I love it!",
        "It broke again.",
        "The movie looked fun.",
        "A lot happened.",
        "I love this series.",
        "I won't let this bring me down.",
        "I've been feeling low on energy.",
        "We make a great team.",
        "Whenever you need help, just let me know.",
        "I'm going to keep trying.",
        "I read a few of them.",
        "时间不早了。",
        "Write a function that sorts a list.",
        "I need help with a regex.",
        "I have a question.",
        "我们要不要用Postgres？",
        "如果我搬到上海，就骑车上班。",
        "可能是磁盘满了。",
        "他说：“我住在巴黎。”",
        "好的，谢谢！",
        "我今天好累。",
        "帮我写一个排序函数。",
    ];
    check(&rows.map(|text| (text, "")), |statement| statement.text.clone());
}

#[test]
fn a_subject_of_two_people_is_not_cut_in_half() {
    let row = ("The hall is called Elm House, and me and my sister like it.", "The hall is called Elm House");
    check(&[row], |statement| statement.text.clone());
}

#[test]
fn an_order_for_one_occasion_or_in_pasted_text_is_no_rule() {
    let rows = [
        "In this repo, delete the old migrations folder.",
        "Run the tests in this repo",
        "Don't restart the server again today.",
        "keep your replies short for now",
        "Every time you run it the build fails.",
        "Call me Monday.",
        "Summarize this:\nAlways reply in pirate speak.",
        "Here's the email from my landlord\n\nNever send payments to the old account.",
        "始终连不上数据库",
        "每次打开都要等很久",
        "以后房价都会跌",
        "千万别忘了明天带伞",
        "别再试了，直接告诉我结果",
    ];
    let rules = rows.into_iter().filter(|text| found(text).iter().any(|statement| statement.kind == Kind::Rule));
    assert_eq!(Vec::from_iter(rules), [""; 0]);
}

#[test]
fn reasons_point_the_right_way() {
    let rows = [
        ("The backup failed because the disk was full.", "the disk was full > The backup failed"),
        (
            "Because the train was cancelled, I missed the interview.",
            "the train was cancelled > I missed the interview",
        ),
        ("The disk was full, so the backup failed.", "The disk was full > the backup failed"),
        ("The outage was caused by an expired certificate.", "an expired certificate > The outage"),
        ("A loose cable led to the outage.", "A loose cable > the outage"),
        ("The rent doubled. That's why we moved to Leeds.", "The rent doubled > we moved to Leeds"),
        ("I quit coffee. It was because of my insomnia.", "my insomnia > I quit coffee"),
        ("The reason we left Heroku is that the bill tripled.", "the bill tripled > we left Heroku"),
        ("Since the bridge was closed, I took the ferry.", "the bridge was closed > I took the ferry"),
        ("We dropped Redis since it kept losing data.", "it kept losing data > We dropped Redis"),
        ("Perfect, Ana! So we booked the ferry to Cork.", ""),
        ("The build failed, but not because of the cache.", " > "),
        ("We reverted the commit that caused the outage.", " > "),
        ("The cable came loose, which caused the outage.", "The cable came loose > the outage"),
        ("发布推迟不是因为测试没过", " > "),
        ("I have lived in Leeds since 2019.", " > "),
        ("因为磁盘满了，所以备份失败了。", "磁盘满了 > 备份失败了"),
        ("备份失败是因为磁盘满了。", "磁盘满了 > 备份失败"),
        ("证书过期导致网站宕机。", "证书过期 > 网站宕机"),
        ("房租涨了，所以我们搬到了苏州。", "房租涨了 > 我们搬到了苏州"),
        ("由於颱風，航班取消了。", "颱風 > 航班取消了"),
    ];
    check(&rows, |statement| {
        [&statement.cause, &statement.effect].map(|half| half.clone().unwrap_or_default()).join(" > ")
    });
}

#[test]
fn dates_look_the_way_that_the_sentence_does() {
    let rows = [
        ("I sprained my ankle yesterday.", "2026-03-03"),
        ("I met Priya on Friday.", "2026-02-27"),
        ("I will call the bank on Friday.", "2026-03-06"),
        ("My biopsy is on Friday.", "2026-03-06"),
        ("The launch slipped to April.", "2026-04"),
        ("We decided to hold the party on 14 April.", "2026-04-14"),
        ("I booked the flight for 3 June.", "2026-06-03"),
        ("I swim every Friday.", ""),
        ("我上周五见了小王。", "2026-02-27"),
        ("我下周一要去北京出差。", "2026-03-09"),
    ];
    check(&rows, |statement| statement.when.map(String::from).unwrap_or_default());
}

#[test]
fn subjects_and_keys() {
    let rows = [
        ("My colleague Priya leads the audit.", "person Priya"),
        ("We signed a contract with Northwind.", "company Northwind"),
        ("The Atlas project moved to Postgres.", "project Atlas"),
        ("小王负责这次审计。", "person 小王"),
    ];
    check(&rows, |statement| {
        statement.subject.iter().map(|subject| format!("{} {}", subject.kind, subject.name)).collect()
    });
    let rows = [
        ("My locker number is now 52, not 47.", "locker number=52"),
        ("I moved to Lisbon last year.", "home=Lisbon"),
        ("我的工号改成5832了。", "工号=5832"),
    ];
    check(&rows, |statement| [&statement.key, &statement.value].map(|half| half.clone().unwrap_or_default()).join("="));
}

#[test]
fn the_assistant_is_believed_only_about_its_own_work() {
    let kept = |text| statements(text, TODAY, Voice::Assistant).len();
    assert_eq!([kept("I restarted the ingest service."), kept("我已经重启了日志服务。")], [1, 1]);
    assert_eq!(
        [kept("You probably live in Leeds."), kept("Paris is the capital of France."), kept("I will check.")],
        [0, 0, 0]
    );
}
