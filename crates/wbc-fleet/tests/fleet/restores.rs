//! Backups that are really taken, and really restored.

use wbc::lease::{NoRecords, SysRng};
use wbc_fleet::Packet;
use wbc_testkit::postgres::Postgres;

use crate::world::{Phone, Sensor, World, code, plain, secret, wait};

/// What the fleet accepted after the backup, and a restore makes it forget.
struct Forgotten {
    phone: Phone,
    sensor: Sensor,
    call: Vec<u8>,
    reading: Packet,
    join: Vec<u8>,
}

impl Forgotten {
    fn after<T>(world: &World, back_up: impl FnOnce() -> T) -> (Self, T) {
        let (phone, mut sensor) = (world.phone("phone"), world.sensor("sensor"));
        let (call, reading) = (phone.held_call(b"pay"), sensor.reading(b"21 C"));
        wait(world.fleet.admit(plain("late"))).unwrap();
        let (mut late, challenge) = (
            Sensor::new("late", &secret(1)),
            wait(world.fleet.challenge("late")),
        );
        let join = late
            .lease
            .join(&&*late.cipher, &challenge.unwrap(), &mut SysRng)
            .unwrap()
            .to_vec();
        let backup = back_up();
        assert_eq!(
            [world.replay(&call), world.verdict(&reading)],
            ["ok", "new"]
        );
        let joined = wait(world.fleet.join("late", &join)).unwrap();
        late.lease
            .joined(&&*late.cipher, NoRecords, &joined)
            .unwrap();
        // The phone is now ahead of the backup, which must not look like a clone.
        assert_eq!(world.app("phone").ping(), "ok");
        (
            Self {
                phone,
                sensor,
                call,
                reading,
                join,
            },
            backup,
        )
    }

    fn is_not_accepted_again(&self, world: &World) {
        let join = code(wait(world.fleet.join("late", &self.join)));
        let outcomes = [world.replay(&self.call), world.verdict(&self.reading), join];
        assert_eq!(outcomes, ["NoLease", "NoLease", "Challenge"]);
    }

    fn every_device_goes_on(mut self, world: &World) {
        self.is_not_accepted_again(world);
        world.pass(2);
        assert_eq!(world.app("phone").ping(), "ok");
        self.sensor.join(&world.fleet).unwrap();
        // Only the first to notice a restore ends leases.
        assert_eq!(world.twin().verdict(&self.sensor.reading(b"")), "new");
    }
}

#[test]
fn a_base_backup_on_a_new_timeline_is_noticed_by_a_fleet_that_kept_running() {
    let Some(world) = Postgres::start().map(World::postgres) else {
        return;
    };
    let (forgotten, ()) = Forgotten::after(&world, || world.cluster().back_up());
    world.cluster().restore();
    world.wait_for_database();
    forgotten.is_not_accepted_again(&world);
    // Its leases' numbers follow the clock, which has not moved since it last served.
    assert!(forgotten.phone.ping() != "ok");
    assert_eq!(forgotten.phone.tap().refusals, ["NoLease", "JustRestored"]);
    forgotten.every_device_goes_on(&world);
}

#[test]
fn a_dump_is_noticed_in_another_cluster_in_another_database_and_in_its_own() {
    let (Some(cluster), Some(other)) = (Postgres::shared(), Postgres::start()) else {
        return;
    };
    for place in 0..3 {
        let world = World::postgres(cluster.clone());
        let (forgotten, dump) = Forgotten::after(&world, || cluster.dump(&world.address));
        let (into, address) = match place {
            0 => (&other, other.new_database()),
            1 => (&*cluster, cluster.new_database()),
            _ => (&*cluster, world.address.clone()),
        };
        into.sql(&address, &dump);
        match address == world.address {
            true => forgotten.every_device_goes_on(&world),
            false => forgotten.every_device_goes_on(&world.twin_at(&address)),
        }
    }
}

/// `pg_restore --jobs` loads the tables in any order.
#[test]
fn a_fleet_that_runs_while_a_dump_is_loaded_waits_for_all_of_it() {
    let Some(world) = Postgres::shared().map(World::postgres) else {
        return;
    };
    let (forgotten, dump) = Forgotten::after(&world, || world.cluster().dump(&world.address));
    // Newer releases of pg_dump put a pair of commands round the script, which cannot be split.
    let lines = dump
        .lines()
        .filter(|line| !line.starts_with('\\') || !line.contains("restrict "));
    let dump = Vec::from_iter(lines).join("\n");
    let [leases, state] =
        ["leases", "state"].map(|table| dump.find(&format!("COPY public.wbc_{table}")).unwrap());
    let keys = state + dump[state..].find("ALTER TABLE").unwrap();
    for part in [&dump[..leases], &dump[state..keys], &dump[leases..state]] {
        world.cluster().sql(&world.address, part);
        assert_eq!(code(wait(world.database().check())), "JustRestored");
        assert_eq!(code(wait(world.fleet.admit(plain("new")))), "JustRestored");
        assert!(
            world.replay(&forgotten.call) != "ok" && world.verdict(&forgotten.reading) != "new"
        );
    }
    world.cluster().sql(&world.address, &dump[keys..]);
    forgotten.every_device_goes_on(&world);
}

#[test]
fn rows_that_are_loaded_into_emptied_tables_are_noticed_inside_a_transaction_too() {
    let Some(world) = Postgres::shared().map(World::postgres) else {
        return;
    };
    let run = |script: &str| world.cluster().sql(&world.address, script);
    let tables = ["wbc_devices", "wbc_leases", "wbc_state"];
    let copy = tables.map(|table| format!("CREATE TABLE old_{table} AS TABLE {table};"));
    let (forgotten, _) = Forgotten::after(&world, || run(&copy.concat()));
    run(&tables
        .map(|table| format!("TRUNCATE {table}; INSERT INTO {table} TABLE old_{table};"))
        .concat());
    let (mut own, packets) = (world.own_connection(), [forgotten.reading.clone()]);
    assert_eq!(
        code(wait(world.fleet.open_messages_in(own.get(), &packets))),
        "JustRestored"
    );
    // Nothing else asks, and still it recovers.
    crate::world::eventually("the leases end", || own.count("wbc_leases") == 0);
    forgotten.every_device_goes_on(&world);
}

#[test]
fn a_copy_of_a_sqlite_file_is_safe_once_the_fleet_is_told() {
    let world = World::sqlite();
    let [told, untold] = ["told.db", "untold.db"].map(|name| world.folder.path().join(name));
    let (forgotten, ()) = Forgotten::after(&world, || {
        world
            .own_connection()
            .run(&format!("VACUUM INTO '{}'", told.display()));
        std::fs::copy(&told, &untold).unwrap();
    });
    let [told, untold] =
        [told, untold].map(|file| world.twin_at(&format!("sqlite:{}", file.display())));
    // The control: this is the replay that the other tests must not see.
    assert_eq!(
        [
            untold.replay(&forgotten.call),
            untold.verdict(&forgotten.reading)
        ],
        ["ok", "new"]
    );
    wait(told.database().restored()).unwrap();
    forgotten.every_device_goes_on(&told);
}
