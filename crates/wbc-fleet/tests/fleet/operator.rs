//! Connecting, admitting and listing.

use wbc::lease::SigningKey;
use wbc_fleet::{Admission, Admit, Database};
use wbc_testkit::postgres::Postgres;

use crate::world::{RUNTIME, World, code, plain, secret, suite, wait};

on_both_databases!(
    a_name_takes_a_new_key_only_when_told_and_never_an_old_one,
    a_list_is_admitted_whole_or_not_at_all_and_listed_in_pages,
    a_later_release_s_database_is_refused,
);

fn a_name_takes_a_new_key_only_when_told_and_never_an_old_one(world: World) {
    let key = |seed| SigningKey::from_seed(&[seed; 32]).public_key();
    let admit = |seed, replaces| {
        let admit = Admit::bound("phone", suite("space-8"), key(seed), Admission::Offer);
        code(wait(world.fleet.admit(admit.replacing(replaces))))
    };
    assert_eq!(
        [admit(1, false), admit(1, false), admit(2, false)],
        ["ok", "ok", "NameTaken"]
    );
    assert_eq!(world.state("phone").public_key, Some(key(1)));
    assert_eq!([admit(2, true), admit(1, true)], ["ok", "KeyUsedBefore"]);
    wait(world.database().revoke("phone")).unwrap();
    assert_eq!(
        [admit(2, true), admit(3, false), admit(3, true)],
        ["KeyUsedBefore", "NameTaken", "ok"]
    );
    assert!(world.state("phone").offer.is_some());
    world.pass(600);
    assert!(world.state("phone").offer.is_none());
    assert_eq!([admit(3, true), admit(4, true)], ["KeyUsedBefore", "ok"]);
}

fn a_list_is_admitted_whole_or_not_at_all_and_listed_in_pages(world: World) {
    let odd = [
        "'; DROP TABLE wbc_devices; --",
        "Zähler",
        "NULL",
        "a,\"b\"}\\",
        "0",
        "0",
    ];
    let mut names = Vec::from_iter(
        (0..1100)
            .map(|at| at.to_string())
            .chain(odd.map(String::from)),
    );
    let list = Vec::from_iter(names.iter().map(|name| plain(name)));
    for (bad, cause) in [
        (plain("line\nbreak"), "Name"),
        (plain("late").under(secret(5).secret_id()), "UnknownSecret"),
        (Admit::plain("7", suite("space-8")), "NameTaken"),
        (Admit::plain("wem", suite("wem-16")), "UnservedSuite"),
    ] {
        assert_eq!(
            code(wait(world.fleet.admit_all(&[&list[..9], &[bad]].concat()))),
            cause
        );
    }
    assert_eq!(wait(world.database().devices(None, 10)).unwrap(), []);

    for _ in 0..2 {
        wait(world.fleet.admit_all(&list)).unwrap();
    }
    let mut listed: Vec<String> = Vec::new();
    while let page @ [_, ..] = &wait(
        world
            .database()
            .devices(listed.last().map(|name| &**name), 500),
    )
    .unwrap()[..]
    {
        listed.extend(page.iter().map(|device| device.name.clone()));
    }
    names.sort();
    names.dedup();
    assert_eq!(listed, names);
    assert_eq!(world.devices_on([1]), [names.len() as u64]);
}

fn a_later_release_s_database_is_refused(world: World) {
    world
        .own_connection()
        .run("INSERT INTO wbc_migrations VALUES (1000)");
    assert_eq!(code(wait(Database::connect(&world.address))), "NewerSchema");
}

#[test]
fn an_address_that_would_lose_counters_is_refused_and_a_file_is_private() {
    for address in [
        "",
        "fleet.db",
        "sqlite:",
        "sqlite::memory:",
        "sqlite:file::memory:",
        "sqlite:a?mode=memory",
        "postgres://a:b@:c",
    ] {
        assert_eq!(
            code(wait(Database::connect(address))),
            "Address",
            "{address}"
        );
    }
    let world = World::sqlite();
    for file in std::fs::read_dir(world.folder.path()).unwrap() {
        let permissions = file.unwrap().metadata().unwrap().permissions();
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777,
            0o600
        );
    }
}

#[test]
fn instances_start_together_and_one_that_may_not_make_tables_serves() {
    let Some(cluster) = Postgres::shared() else {
        return;
    };
    let address = cluster.new_database();
    let start =
        |address: String| RUNTIME.spawn(async move { code(Database::connect(&address).await) });
    let started = [(); 4].map(|()| start(address.clone()));
    assert_eq!(started.map(|task| wait(task).unwrap()), ["ok"; 4]);

    let address = address.replace("app@", "server@");
    let unknown = wait(Database::connect(&address)).unwrap_err().to_string();
    assert!(
        unknown.contains(r#"role "server" does not exist"#),
        "{unknown}"
    );
    cluster.as_superuser("CREATE ROLE server LOGIN");
    let grant = "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO server";
    cluster.sql(&address.replace("server@", "app@"), grant);
    let address = address.replace("server@", "server:hunter2@");
    let world = World::new(address, Some(cluster), tempfile::tempdir().unwrap());
    assert!(!format!("{:?}", world.database()).contains("hunter2"));
    wait(world.database().restored()).unwrap();
    world.pass(2);
    assert_eq!(world.phone("phone").ping(), "ok");
}
