use super::{MASK, Secrets, mask};

#[test]
fn secrets_in_prose_are_masked_and_the_prose_kept() {
    for (text, masked) in [
        ("数据库密码是Abc12345，别告诉别人", "数据库密码是[secret]，别告诉别人"),
        ("密钥sk-a1b2c3d4e5f6g7h8i9j0已更新", "密钥[secret]已更新"),
        ("I changed my password to Tr0ub4dor&3 today.", "I changed my password to [secret] today."),
        (
            "the wifi password is bluebanana and the network is Home",
            "the wifi password is [secret] and the network is Home",
        ),
        ("password for db.example.com is Xk29fjq0z", "password for db.example.com is [secret]"),
        ("password:\nMoonRiver99", "password:\n[secret]"),
        ("my pw is p@ss;w0rd99", "my pw is [secret]"),
        ("my PIN for the visa card is 4821", "my PIN for the visa card is [secret]"),
        ("我的密碼設成了Qaz13579", "我的密碼設成了[secret]"),
        ("密码我改成Wsx24680了", "密码我改成[secret]了"),
        ("wifi密码 sunshine", "wifi密码 [secret]"),
        ("my pasword is sunflower btw", "my pasword is [secret] btw"),
        ("My password is swordfish.", "My password is [secret]."),
        ("password: hunter2\r\nuser: kim", "password: [secret]\r\nuser: kim"),
        ("hunter22 is the password_admin", "[secret] is the password_admin"),
        ("use q7Rt2mWx9Lp as the password", "use [secret] as the password"),
        ("`q7Rt2mWx9Lp` <- that's my api key", "`[secret]` <- that's my api key"),
        ("用q7Rt2mWx9Lp当密码", "用[secret]当密码"),
        ("user: q7Rt2mWx9Lp password: hunter22", "user: q7Rt2mWx9Lp password: [secret]"),
        ("the verification code is X7K9PQ", "the verification code is [secret]"),
        (
            "backup codes: 4821 9930, 7712 0045 (from 2026)",
            "backup codes: [secret] [secret], [secret] [secret] (from 2026)",
        ),
        (
            "Recovery codes:\n1. ab3de-9fk2l\n2. qwert-zxcvb\nKeep these",
            "Recovery codes:\n1. [secret]\n2. [secret]\nKeep these",
        ),
    ] {
        assert_eq!(mask(text), masked);
    }
}

#[test]
fn a_value_near_a_label_is_masked_in_any_syntax() {
    let forms = [
        "I've set the password to \"@\" for now",
        "the passphrase of the backup disk is ‘@’",
        "router password – @",
        "login: kim\npass: @",
        "Password:\u{a0}\t@",
        "| host | user | password |\n|---|---|---|\n| vega | kim | @ |",
        "my token, in case you need it again: @",
        "The API key:\n\n```\n@\n```",
        "密码是：【@】",
        "Das Kennwort vom Router lautet @.",
        "mon mot de passe est @",
        "パスワードは@です",
        "settings['SMTP_PASSWORD'] = '@'",
        "putenv('MAIL_PASSWORD', '@');",
        "let api_key: &str = \"@\";",
        "JWT_SECRET_STAGING=@",
        "- name: REDIS_PASSWORD\n  value: @",
        "<password>@</password>",
        "Server=db;Password=@;Timeout=5",
        "https://example.com/hook?token=@&page=2",
        "CREATE ROLE kim WITH LOGIN PASSWORD '@';",
        "ALTER USER kim IDENTIFIED BY \"@\";",
        "mysqldump -ukim -p@ shop",
        "podman login -u kim -p @ quay.example",
        "redis-cli -h cache -a @",
        "curl -u kim:@ https://example.com",
        "amqp://kim:@@queue/",
        "@ is the wifi password",
    ];
    for form in forms {
        for value in
            ["q7Rt2mWx9Lp", "Zoë4tK81bn"].iter().filter(|value| value.is_ascii() || !form.starts_with(['@', 'a']))
        {
            let masked = mask(&form.replacen('@', value, 1)).into_owned();
            assert_eq!(masked, form.replacen('@', MASK, 1));
            assert_eq!(mask(&masked), masked);
        }
    }
}

#[test]
fn a_plain_word_is_masked_only_where_it_is_given_as_the_value() {
    for form in [
        "export DB_PASSWORD=@",
        "{\"client_secret\": \"@\"}",
        "password: @",
        "tool --password @ run",
        "CREATE USER kim IDENTIFIED BY '@'",
    ] {
        assert_eq!(mask(&form.replace('@', "swordfish")), form.replace('@', MASK));
    }
    assert_eq!(mask("my password is correct horse battery staple"), "my password is [secret]");
}

#[test]
fn talk_about_secrets_is_left_alone() {
    for text in [
        "The password is on the fridge.",
        "My password is expired.",
        "The secret is patience, and the token budget is 128000.",
        "export TOKEN=$GITHUB_TOKEN",
        "Commit 3f9a1c27be04d5a6e7f8091a2b3c4d5e6f708192 fixed order 4111111111111112.",
        "The token check broke in 3f9a1c27be04, see JIRA-4821 and v2.10.3.",
        "The password reset mail goes to kim77@example.com since 2026-03-02.",
        "login(user=user, password=password)",
        "Index(sort_key=created_at), max_tokens=200000, TOKEN_LIMIT = 128000",
        "let token = lexer.next_token2();",
        "let found = cache.get_key(&name).map(Into::into);",
        "secret_name: shop-db-v2",
        "PASSWORD_FILE=/run/secrets/db1",
        "mkdir -p build2024/x86_64",
        "http://localhost:3000/@kim",
        "Request q7Rt2mWx9Lp failed. The token has expired.",
        "I pushed the backup code to release-2024 and pin GPIO17 is high.",
        "我忘记密码了",
    ] {
        assert_eq!(mask(text), text);
    }
}

fn together<const N: usize>(before: &str, texts: [&str; N]) -> [String; N] {
    let mut texts = texts.map(String::from);
    Secrets::default().mask(before, texts.iter_mut());
    texts
}

#[test]
fn an_echo_is_masked_unless_it_is_an_ordinary_word_from_a_setting() {
    assert_eq!(together("", ["my password is hunter22", "Got it: hunter22."])[1], "Got it: [secret].");
    assert_eq!(together("", ["my password is swordfish", "Got it: swordfish."])[1], "Got it: [secret].");
    assert_eq!(
        together("", ["Why is postgres down?", "POSTGRES_PASSWORD=postgres\npostgres://app:postgres@db"]),
        ["Why is postgres down?", "POSTGRES_PASSWORD=[secret]\npostgres://app:[secret]@db"]
    );
}

#[test]
fn an_answer_is_masked_if_a_secret_was_asked_for() {
    for (question, answer, masked) in [
        ("What's the password for the NAS?", "it's Kestrel-19", "it's [secret]"),
        ("Please send me the password.", "swordfish", "[secret]"),
        ("请输入验证码。", "482913", "[secret]"),
        ("What is the password?", "nope", "nope"),
        ("Shall I reset the password?", "tomorrow", "tomorrow"),
        ("What is the order number?", "q7Rt2mWx9Lp", "q7Rt2mWx9Lp"),
    ] {
        assert_eq!(together(question, [answer]), [masked]);
    }
}

#[test]
fn a_later_turn_repeats_no_secret_but_may_use_an_ordinary_word() {
    let mut secrets = Secrets::default();
    let mut turn = |text: &str| {
        let mut text = text.to_owned();
        secrets.mask("", [&mut text]);
        text
    };
    assert_eq!(turn("my password is swordfish"), "my password is [secret]");
    assert_eq!(turn("路由器密码是Kestrel-19"), "路由器密码是[secret]");
    assert_eq!(turn("用Kestrel-19登录了。Grill the swordfish."), "用[secret]登录了。Grill the swordfish.");
    assert_eq!(turn("my PIN is 123456"), "my PIN is [secret]");
    assert_eq!(turn("123456 failed, call 13812345678"), "[secret] failed, call 13812345678");
}
