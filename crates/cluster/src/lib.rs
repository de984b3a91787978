//! Joins the hosts of a search, on timely dataflow.
//!
//! `join` opens one connection between each two hosts. Each host is then one timely worker, and each exchange is one
//! epoch of a dataflow that routes parcels to their hosts. Nothing here knows what is in a parcel.

mod dataflow;
mod join;
mod link;

use std::net::SocketAddr;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use throng_model::{Control, Diagnostic, Mesh, Span};

type Parcels = Vec<Vec<u64>>;

/// One host's connections to all the others.
#[derive(Debug)]
pub struct Cluster {
    names: Vec<String>,
    index: usize,
    channels: Mutex<Option<Channels>>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Debug)]
struct Channels {
    outbox: Sender<Parcels>,
    inbox: Receiver<Result<Parcels, link::Loss>>,
}

/// A line of a host file.
#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    pub address: SocketAddr,
}

fn failure(message: String) -> Diagnostic {
    Diagnostic::error("cluster", Span::NONE, message)
}

impl Cluster {
    /// Listens on the address of `hosts[index]` alone, and waits until all the others are there.
    pub fn join(hosts: &[Host], index: usize, patience: Duration, control: &Control) -> Result<Cluster, Diagnostic> {
        let sockets = join::connect_all(hosts, index, patience, control)?;
        let ((outbox, requests), (replies, inbox)) = (channel(), channel());
        let serve = move || dataflow::serve(sockets, index, &requests, &replies);
        let thread = std::thread::Builder::new().spawn(serve);
        let thread = thread.map_err(|error| failure(format!("cannot start a thread: {error}")))?;
        let names = hosts.iter().map(|host| host.name.clone()).collect();
        Ok(Cluster { names, index, channels: Mutex::new(Some(Channels { outbox, inbox })), thread: Some(thread) })
    }
}

impl Mesh for Cluster {
    fn hosts(&self) -> &[String] {
        &self.names
    }

    fn index(&self) -> usize {
        self.index
    }

    fn exchange(&self, mut parcels: Parcels) -> Result<Parcels, Diagnostic> {
        let own = std::mem::take(&mut parcels[self.index]);
        let ask = |Channels { outbox, inbox }: &Channels| outbox.send(parcels).ok().and_then(|()| inbox.recv().ok());
        match self.channels.lock().as_ref().and_then(ask) {
            Some(Ok(mut received)) => {
                received[self.index] = own;
                Ok(received)
            }
            Some(Err(link::Loss { host, cause })) => Err(failure(format!("lost `{}`: {cause}", self.names[host]))),
            None => Err(failure("the connections to the other hosts have closed".into())),
        }
    }
}

/// Waits until every host has had its last parcels, or is lost.
impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.exchange(vec![Vec::new(); self.names.len()]);
        self.channels.lock().take();
        self.thread.take().map(JoinHandle::join);
    }
}
