//! What an operator sees and does with no key.

use wbc::SecretId;
use wbc::lease::{Kind, Offer, PublicKey, Registration, TableId};

use crate::rows::Snapshot;
use crate::sql::{Pooled, present};
use crate::{Database, Error, Result};

/// The most devices in one page of a listing.
const MAX_PAGE_LEN: usize = 10_000;

/// A device's state. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// What the application calls it.
    pub name: String,
    /// How it proves itself.
    pub kind: Kind,
    /// Its tables. It has none before it enrols, or once it is revoked.
    pub tables: Option<TableId>,
    /// New tables that it may enrol for now.
    pub offer: Option<Offer>,
    /// A bound device's key.
    pub public_key: Option<PublicKey>,
    /// Whether a clone has been reported since its last admission.
    pub is_locked: bool,
    /// Whether it has been revoked since.
    pub is_revoked: bool,
}

impl Device {
    fn of(registration: Registration, now: u64) -> Self {
        Self {
            offer: registration.open_offer(now).cloned(),
            is_revoked: registration.tables.is_none() && registration.device_key.is_none(),
            name: registration.name,
            kind: registration.kind,
            tables: registration.tables,
            public_key: registration.device_key,
            is_locked: registration.is_locked,
        }
    }
}

/// How many devices have tables from one secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SecretUse {
    /// The secret.
    pub secret: SecretId,
    /// Those that are not revoked. They all stop working if the secret leaves the ring.
    pub devices: u64,
}

impl Database {
    /// The state of one device, if its name is registered.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn device(&self, name: &str) -> Result<Option<Device>> {
        let found = self.snapshot(name).await?;
        Ok(found.map(|found| Device::of(found.registration, self.clock.now())))
    }

    /// The next `most` devices, and no more than 10,000, in the order of their names' bytes. Give the last
    /// name of one page as `after` to get the next.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn devices(&self, after: Option<&str>, most: usize) -> Result<Vec<Device>> {
        after.map_or(Ok(()), wbc::lease::check_name)?;
        let (most, now) = (most.min(MAX_PAGE_LEN) as u64, self.clock.now());
        let page = self
            .run(|mut to: Pooled| async move { to.get().devices_after(after, most).await })
            .await?;
        Ok(page
            .into_iter()
            .map(|found| Device::of(found.registration, now))
            .collect())
    }

    /// How many devices are on each secret. A secret that is not listed can leave the ring.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn secrets(&self) -> Result<Vec<SecretUse>> {
        let sql = "SELECT secret_id, count(*) FROM wbc_devices WHERE secret_id IS NOT NULL \
                   GROUP BY secret_id ORDER BY secret_id";
        let rows = self.connection().await?.get().fetch(sql, &[]).await?;
        let read = |mut row: crate::sql::Row| {
            let secret = present(row.array()?)?.into();
            Ok(SecretUse {
                secret,
                devices: present(row.number()?)?,
            })
        };
        rows.into_iter().map(read).collect()
    }

    /// Ends a device's leases, and forgets its tables and its key. Its calls that are under way stop within
    /// a few seconds.
    ///
    /// # Errors
    /// [`Error::UnknownName`], or if the database fails.
    pub async fn revoke(&self, name: &str) -> Result<()> {
        self.change_known(name, |registration| {
            registration.revoke();
            Ok(())
        })
        .await
    }

    /// A registration without its leases.
    pub(crate) async fn snapshot(&self, name: &str) -> Result<Option<Snapshot>> {
        self.run(|mut to: Pooled| async move { to.get().device(name).await })
            .await
    }

    pub(crate) async fn change_known(
        &self,
        name: &str,
        step: impl Fn(&mut Registration) -> Result<()>,
    ) -> Result<()> {
        let (step, unknown) = (&step, || Err(Error::UnknownName(name.into())));
        self.run(|mut to: Pooled| async move {
            to.get().change(name, unknown, |found, _| step(found)).await
        })
        .await
    }
}
