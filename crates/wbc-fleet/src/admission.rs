//! Letting devices in.

use wbc::lease::{Admission, Kind, PublicKey, Registration, SysRng};
use wbc::{FormatError, SecretId, Suite};

use crate::rows::{MAX_NAMES, Snapshot};
use crate::sql::{Connection, Pooled};
use crate::{Error, Fleet, Result};

/// One device to let in, for [`Fleet::admit`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Admit {
    name: String,
    suite: Suite,
    kind: Kind,
    key: Option<(PublicKey, Admission)>,
    secret: Option<SecretId>,
    replaces: bool,
}

impl Admit {
    /// A phone, a browser or a computer, which has made this signing `key`. With an offer it grows its own
    /// tables, in a `suite` that is a big key or SPACE.
    ///
    /// **An offer is a short key to a whole table.** Admit a device only after a fresh login, or from the
    /// factory's list. A token that the device stores must not be enough.
    pub fn bound(name: &str, suite: Suite, key: PublicKey, admission: Admission) -> Self {
        Self {
            key: Some((key, admission)),
            ..Self::of_kind(name, suite, Kind::Bound)
        }
    }

    /// A microcontroller that takes plain leases. Its key or tables were made with its name as the ID.
    pub fn plain(name: &str, suite: Suite) -> Self {
        Self::of_kind(name, suite, Kind::Plain)
    }

    /// A device that takes no lease, as on a one-way link. Then [start](Fleet::start_records) or
    /// [take over](Fleet::take_over_records) its records.
    pub fn unleased(name: &str, suite: Suite) -> Self {
        Self::of_kind(name, suite, Kind::Unleased)
    }

    /// Its tables come from this secret of the ring, and not from the first.
    pub fn under(self, secret: SecretId) -> Self {
        Self {
            secret: Some(secret),
            ..self
        }
    }

    /// Whether it may replace a device of the same name, or one that is locked or was revoked.
    pub fn replacing(self, replaces: bool) -> Self {
        Self { replaces, ..self }
    }

    fn of_kind(name: &str, suite: Suite, kind: Kind) -> Self {
        Self {
            name: name.into(),
            suite,
            kind,
            key: None,
            secret: None,
            replaces: false,
        }
    }

    fn apply(
        &self,
        registration: &mut Registration,
        exists: bool,
        target: SecretId,
        now: u64,
    ) -> Result<()> {
        let (before, suite) = (registration.clone(), &self.suite.to_string());
        // A device that has yet to move to the target is still the one that was admitted.
        let present = (before.tables.as_ref()).filter(|_| self.key.is_none() && !self.replaces);
        let secret = self
            .secret
            .or(present.map(|tables| tables.secret))
            .unwrap_or(target);
        match &self.key {
            Some((key, admission)) => {
                registration.admit(key, *admission, suite, secret, now, &mut SysRng)
            }
            None => registration.register(self.kind, suite, secret, &mut SysRng),
        }?;
        // A repeat neither unlocks a name nor opens an offer again, so it must not seem to have worked.
        let has_lapsed = registration.tables.is_none() && registration.open_offer(now).is_none();
        if registration.is_locked || has_lapsed {
            return Err(FormatError::KeyUsedBefore.into());
        }
        // A kind that rises on the same tables is the same device, with newer firmware.
        let is_same =
            before == *registration || self.key.is_none() && before.tables == registration.tables;
        match exists && !is_same && !self.replaces {
            true => Err(Error::NameTaken(self.name.clone())),
            false => Ok(()),
        }
    }
}

impl Fleet {
    /// Lets a device in. Repeating an admission changes nothing.
    ///
    /// # Errors
    /// [`Error::NameTaken`] or [`Error::UnservedSuite`]. `KeyUsedBefore` if that is an earlier key of the
    /// name, or its present one while the name is locked or after its offer has ended unused. If the name is
    /// of a higher kind, the secret is not in the ring, or the database fails.
    pub async fn admit(&self, device: Admit) -> Result<()> {
        let device = &device;
        let work = |mut to: Pooled| async move {
            let found = to.get().device(&device.name).await?;
            self.admit_on(&mut to.get(), device, found).await
        };
        self.database().run(work).await
    }

    /// Lets in all of these devices, or none of them, in one transaction. On SQLite all other requests wait
    /// for it, so give a fleet that is serving some thousands at a time.
    ///
    /// # Errors
    /// As [`Self::admit`]. A cause that would not name its device comes in [`Error::Listed`].
    pub async fn admit_all(&self, devices: &[Admit]) -> Result<()> {
        let work = |mut connection: Pooled| async move {
            let mut connection = connection.get();
            let mut transaction = connection.begin().await?;
            let to = &mut transaction.get();
            for devices in devices.chunks(MAX_NAMES) {
                let names = devices.iter().map(|device| &*device.name).collect();
                let mut found = to.devices_named(names).await?;
                for device in devices {
                    let admitted = self.admit_on(to, device, found.remove(&device.name)).await;
                    admitted.map_err(|error| error.of(&device.name))?;
                }
            }
            transaction.commit().await
        };
        self.database().run(work).await
    }

    /// Offers a bound device new tables under the target secret, in this `suite` or in its present one. It
    /// takes them when it next renews its lease. A new secret alone needs no such call.
    ///
    /// # Errors
    /// [`Error::UnknownName`]. If the device is not bound or is revoked, it cannot grow that suite, or the
    /// database fails.
    pub async fn rotate(&self, name: &str, suite: Option<Suite>) -> Result<()> {
        let server = self.server();
        let step = |found: &mut Registration| {
            let offered = found.offer.as_ref().map(|offer| &offer.suite);
            let present = offered.or(found.tables.as_ref().map(|tables| &tables.suite));
            let suite = suite.map(|suite| suite.to_string()).or(present.cloned());
            let suite = suite.ok_or(FormatError::NotAdmitted)?;
            Ok(found.rotate(&suite, server.ring().secret_id(), server.now())?)
        };
        self.database().change_known(name, step).await
    }

    /// What was `found` of the name saves a reading if the name is new, or the admission is a repeat.
    async fn admit_on(
        &self,
        to: &mut Connection<'_>,
        device: &Admit,
        found: Option<Snapshot>,
    ) -> Result<()> {
        let (server, suite) = (self.server(), device.suite);
        if suite.to_string().starts_with("wem-") {
            return Err(Error::UnservedSuite(suite));
        }
        let target = server.ring().secret_id();
        server.ring().pick(device.secret.unwrap_or(target))?;
        let new = || Ok(Registration::new(&device.name, &mut SysRng)?);
        let step = |found: &mut Registration, read: &Snapshot| {
            device.apply(found, read.revision.is_some(), target, server.now())
        };
        let old = found.map_or_else(|| new().map(Snapshot::absent), Ok)?;
        let mut admitted = old.registration.clone();
        step(&mut admitted, &old)?;
        if admitted == old.registration
            || old.revision.is_none() && to.store(&old, &admitted).await?
        {
            return Ok(());
        }
        to.change(&device.name, new, step).await
    }
}
