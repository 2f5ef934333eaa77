//! Devices that take no lease: their records, their compact messages and their bare streams.

use std::collections::{HashMap, HashSet};

use wbc::lease::{Kind, Registration, TableId, Verdict};
use wbc::message::{MemoryStore, Record, RecordStore, Slot, Toward};
use wbc::{DeviceKey, FormatError, Opened, Options, Party};

use crate::sql::{Connection, Keys, Pooled, Swap, bytes, present};
use crate::store::TRIES;
use crate::{Error, Fleet, Message, Packet, Result};

/// A slot as the database names it.
type SlotKey = [u8; 17];

impl Fleet {
    /// The cipher of an unleased device, which seals its bare streams and opens those that it sealed. A bare
    /// stream can be replayed.
    ///
    /// # Errors
    /// `NotAdmitted` unless the name is registered as unleased, or if the database fails.
    pub async fn unleased(&self, name: &str) -> Result<DeviceKey> {
        let found = self.database().snapshot(name).await?;
        self.derive(
            found
                .ok_or(FormatError::NotAdmitted)?
                .registration
                .unleased()?,
        )
    }

    /// Starts the counters of an unleased device that has never sent or been sent a compact message. Records
    /// that the fleet has already stay as they are.
    ///
    /// # Errors
    /// As [`Self::unleased`].
    pub async fn start_records(&self, name: &str) -> Result<()> {
        let fresh = fresh_records(&self.unleased(name).await?)?;
        self.store_records(&fresh.map(|(slot, record)| (slot, record, record)))
            .await
    }

    /// Copies the counters of these unleased devices from the `store` that served them so far: those of all,
    /// or of none. **Stop serving from that store first,** or a message could be accepted by both. Records
    /// that the fleet has used stay as they are, so this can be repeated.
    ///
    /// The store is read on a thread where it may block, and is not changed.
    ///
    /// # Errors
    /// [`Error::Listed`] if a name is not registered as unleased, or the store fails or lacks its records.
    /// If the database fails.
    ///
    /// # Panics
    /// If the store does.
    pub async fn take_over_records(
        &self,
        names: &[impl AsRef<str>],
        mut store: impl RecordStore<Error = wbc::Error> + Send + 'static,
    ) -> Result<()> {
        let mut fresh = Vec::new();
        for names in names.chunks(crate::rows::MAX_NAMES) {
            let names = &Vec::from_iter(names.iter().map(AsRef::as_ref));
            let work = |mut to: Pooled| async move { to.get().devices_named(names.clone()).await };
            let found = self.database().run(work).await?;
            for &name in names {
                let records = || {
                    let found = found.get(name).ok_or(FormatError::NotAdmitted)?;
                    fresh_records(&self.derive(found.registration.unleased()?)?)
                };
                fresh.push((name.to_owned(), records().map_err(|error| error.of(name))?));
            }
        }
        let load = move || {
            let mut records = Vec::new();
            for (name, fresh) in fresh {
                for (slot, fresh) in fresh {
                    let record = store
                        .load(slot)
                        .and_then(|found| Ok(found.ok_or(FormatError::NoRecord)?));
                    records.push((
                        slot,
                        fresh,
                        record.map_err(|error| Error::from(error).of(&name))?,
                    ));
                }
            }
            Ok::<_, Error>(records)
        };
        let loaded = tokio::task::spawn_blocking(load).await;
        self.store_records(&loaded.expect("the store has panicked")?)
            .await
    }

    /// Takes each slot with its fresh record, which is the only one that may be replaced, and its new one.
    async fn store_records(&self, records: &[(Slot, Record, Record)]) -> Result<()> {
        let work = |mut connection: Pooled| async move {
            let mut connection = connection.get();
            let mut transaction = connection.begin().await?;
            for (slot, fresh, new) in records {
                let sql = "INSERT INTO wbc_records VALUES ($1, $3) \
                           ON CONFLICT (slot) DO UPDATE SET record = $3 WHERE wbc_records.record = $2";
                let values = [&slot.to_bytes()[..], fresh, new];
                transaction.get().execute(sql, &values.map(bytes)).await?;
            }
            transaction.commit().await
        };
        self.database().run(work).await
    }

    /// One try at these packets. One whose record another request has changed first gets no outcome.
    pub(crate) async fn open_unleased(
        &self,
        to: &mut Connection<'_>,
        packets: &[&Packet],
    ) -> Result<Vec<Option<Result<Message>>>> {
        let found = to
            .devices_named(packets.iter().map(|packet| &*packet.name).collect())
            .await?;
        let (mut outcomes, mut places, mut items) = (Vec::new(), Vec::new(), Vec::new());
        for (at, packet) in packets.iter().enumerate() {
            let tables = unleased_tables(found.get(&packet.name).map(|found| &found.registration));
            let listed = tables.and_then(|tables| {
                items.push(packet.item(tables, None)?);
                places.push((at, tables));
                Ok(())
            });
            outcomes.push(listed.err().map(Err));
        }
        let (server, buffer) = (self.server(), &mut Vec::new());
        let opened =
            server
                .ring()
                .open_batch(&items, buffer, &Options::new().tag_len(server.tag_len));
        let slots = Vec::from_iter(opened.iter().flatten().map(|opened| opened.slot));
        let mut records = Records::read(to, &slots).await?;
        let mut marked = Vec::new();
        for ((at, tables), opened) in places.into_iter().zip(opened) {
            marked.extend(opened.iter().map(|opened| (at, opened.slot)));
            let mark = |opened| mark(&self.derive(tables)?, &mut records, packets[at], &opened);
            outcomes[at] = Some(opened.map_err(Error::from).and_then(mark));
        }
        let lost = records.store(to).await?;
        for (at, _) in marked
            .into_iter()
            .filter(|(_, slot)| lost.contains(&slot.to_bytes()))
        {
            outcomes[at] = None;
        }
        Ok(outcomes)
    }

    pub(crate) async fn seal_unleased(
        &self,
        name: &str,
        payload: &[u8],
        associated_data: &[u8],
    ) -> Result<Vec<u8>> {
        let work = |mut to: Pooled| async move {
            let to = &mut to.get();
            for _ in 0..TRIES {
                let found = to.device(name).await?;
                let device = self.derive(unleased_tables(
                    found.as_ref().map(|found| &found.registration),
                )?)?;
                let mut records =
                    Records::read(to, &[Slot::new(device.identity(), Toward::Device)]).await?;
                let message = device.seal_compact(&mut records, payload, associated_data)?;
                if records.store(to).await?.is_empty() {
                    return Ok(message);
                }
            }
            Err(Error::Busy)
        };
        self.database().run(work).await
    }
}

/// A plain device that comes here has no lease.
fn unleased_tables(registration: Option<&Registration>) -> Result<&TableId> {
    let registration = registration.ok_or(FormatError::NotAdmitted)?;
    match registration.kind {
        Kind::Plain if registration.tables.is_some() => Err(FormatError::NoLease.into()),
        _ => Ok(registration.unleased()?),
    }
}

fn fresh_records(device: &DeviceKey) -> Result<[(Slot, Record); 2]> {
    let mut store = &MemoryStore::new();
    device.start_records(store)?;
    let mut load = |toward| {
        let slot = Slot::new(device.identity(), toward);
        Ok::<_, Error>((slot, store.load(slot)?.ok_or(FormatError::NoRecord)?))
    };
    Ok([load(Toward::Server)?, load(Toward::Device)?])
}

/// The library changes a record only for a message that it has opened itself, so this opens it again.
fn mark(
    device: &DeviceKey,
    records: &mut Records,
    packet: &Packet,
    opened: &Opened<'_>,
) -> Result<Message> {
    let verdict = match device.open_compact(records, &packet.message, &packet.associated_data) {
        Ok(_) => Verdict::New,
        Err(wbc::Error::Format(FormatError::Replayed(_))) => Verdict::Repeated,
        Err(wbc::Error::Format(FormatError::TooLate(_))) => Verdict::TooLate,
        Err(error) => return Err(error.into()),
    };
    Ok(Message::new(opened, verdict, false))
}

/// The records that a batch works on, as they were read and as they are now.
struct Records(HashMap<SlotKey, [Record; 2]>);

impl Records {
    async fn read(to: &mut Connection<'_>, slots: &[Slot]) -> Result<Self> {
        let sql = [
            "SELECT slot, record FROM wbc_records WHERE slot = ANY($1)",
            "SELECT slot, record FROM wbc_records WHERE slot = $1",
        ];
        let slots = Vec::from_iter(slots.iter().map(|slot| slot.to_bytes()));
        let rows = to
            .fetch_each(
                sql,
                Keys::Bytes(slots.iter().map(|slot| &slot[..]).collect()),
            )
            .await?;
        let read =
            |mut row: crate::sql::Row| Ok((present(row.array()?)?, [present(row.array()?)?; 2]));
        rows.into_iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Returns the slots that another request had changed first.
    async fn store(&self, to: &mut Connection<'_>) -> Result<HashSet<SlotKey>> {
        let sql = [
            "UPDATE wbc_records SET record = swap.new \
             FROM unnest($1::bytea[], $2::bytea[], $3::bytea[]) AS swap (key, old, new) \
             WHERE slot = swap.key AND record = swap.old RETURNING slot",
            "UPDATE wbc_records SET record = $3 WHERE slot = $1 AND record = $2",
        ];
        let changed = self.0.iter().filter(|(_, [old, new])| old != new);
        let swap = |(&key, [old, new]): (_, &[Record; 2])| Swap {
            key,
            old: old.into(),
            new: new.into(),
        };
        to.swap(sql, changed.map(swap).collect()).await
    }
}

impl RecordStore for Records {
    type Error = wbc::Error;

    fn load(&mut self, slot: Slot) -> wbc::Result<Option<Record>> {
        Ok(self.0.get(&slot.to_bytes()).map(|[_, now]| *now))
    }

    fn replace(&mut self, slot: Slot, _: Option<Record>, new: Record) -> wbc::Result<bool> {
        self.0
            .get_mut(&slot.to_bytes())
            .ok_or(FormatError::NoRecord)?[1] = new;
        Ok(true)
    }
}
