//! Bound devices, and plain ones whose every byte a test can hold.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use wbc::lease::{self, Awaited, CallId, Cipher, Counters, NoRecords, PlainLease, SysRng};
use wbc_client::Device;

use super::{Running, Site};

pub(crate) const SUITE: &str = "space-16";

impl Site {
    /// An app that has just started, with its state in this `folder` of the site.
    pub(crate) fn app(&self, gateway: &str, name: &str, folder: &str) -> Device {
        Device::new(
            gateway,
            name,
            &[lease::anchor(&self.anchor).unwrap()],
            self.path(folder),
        )
        .unwrap()
    }

    /// An app that has enrolled, in the folder `phone`.
    pub(crate) fn phone(&self, gateway: &Running, name: &str) -> Device {
        let device = self.app(&gateway.devices, name, "phone");
        gateway.enrol(&device, name, "bigkey-1m");
        device
    }

    pub(crate) fn tables(&self, name: &str) -> wbc::Tables {
        let mut file = Vec::new();
        self.ring.device(name).unwrap().compile(&mut file).unwrap();
        wbc::Tables::from_bytes(file).unwrap()
    }

    /// A plain device that has been admitted and has joined.
    pub(crate) fn sensor(&self, gateway: &Running, name: &str) -> Sensor {
        gateway.ok(
            "PUT",
            &format!("/devices/{name}"),
            json!({ "kind": "plain", "suite": SUITE }),
        );
        Sensor::joined(gateway, name, lease::device(&self.tables(name)))
    }
}

impl Running {
    pub(crate) fn enrol(&self, device: &Device, name: &str, suite: &str) {
        let path = format!("/devices/{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
        let admit = |key: &lease::PublicKey| {
            self.ok(
                "PUT",
                &path,
                json!({ "public_key": key.to_string(), "suite": suite, "replace": true }),
            );
            Ok(())
        };
        device.enrol(admit).unwrap();
    }
}

pub(crate) struct Sensor {
    pub(crate) cipher: Cipher,
    pub(crate) lease: PlainLease,
}

impl Sensor {
    pub(crate) fn joined(gateway: &Running, name: &str, cipher: Cipher) -> Self {
        let mut lease = PlainLease::new(Default::default(), Counters::InMemory);
        let bytes = |field: &Value| hex::decode(field.as_str().unwrap()).unwrap();
        let challenge =
            &gateway.ok("POST", &format!("/devices/{name}/challenge"), Value::Null)["challenge"];
        let join = lease
            .join(
                &&*cipher,
                &bytes(challenge).try_into().unwrap(),
                &mut SysRng,
            )
            .unwrap();
        let answer = gateway.ok(
            "POST",
            &format!("/devices/{name}/join"),
            json!({ "join": hex::encode(join) }),
        );
        lease
            .joined(&&*cipher, NoRecords, &bytes(&answer["joined"]))
            .unwrap();
        Self { cipher, lease }
    }

    /// The call, and what opens its reply.
    pub(crate) fn call_for(&mut self, route: &str, body: &[u8]) -> (Vec<u8>, Awaited<Cipher>) {
        let id = CallId::random(&mut SysRng).unwrap();
        let (call, reply) = self
            .lease
            .call(self.cipher.clone(), NoRecords, route, id)
            .unwrap();
        (call.seal(body, &mut SysRng).unwrap(), reply)
    }

    pub(crate) fn call(&mut self, route: &str, body: &[u8]) -> Vec<u8> {
        self.call_for(route, body).0
    }

    /// A compact message, in hex.
    pub(crate) fn reading(&mut self, payload: &[u8]) -> String {
        let buffer = &mut [0; 64];
        hex::encode(
            self.lease
                .seal_message(&&*self.cipher, NoRecords, payload, b"", buffer)
                .unwrap(),
        )
    }
}
