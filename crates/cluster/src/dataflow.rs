//! The timely worker of one host.

use std::cell::RefCell;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::dataflow::InputHandle;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Input, Operator};
use timely::worker::{Config, Worker};

use crate::Parcels;
use crate::link::{Health, Link, Loss};

/// How long the worker sleeps before it looks for a lost host.
const NAP: Duration = Duration::from_millis(50);

/// The host that it is for, the one that it is from, and its words.
type Parcel = (u64, usize, Vec<u64>);

/// Carries out exchanges until there are no more requests, or a host is lost.
pub fn serve(
    sockets: Vec<Option<TcpStream>>,
    index: usize,
    requests: &Receiver<Parcels>,
    replies: &Sender<Result<Parcels, Loss>>,
) {
    let health = Arc::new(Health::default());
    match worker(&sockets, index, &health) {
        Ok(worker) => exchange_all(worker, &health, requests, replies),
        Err(error) => _ = replies.send(Err(Loss { host: index, cause: error.to_string() })),
    }
    health.closed.get_or_init(|| ());
    sockets.iter().flatten().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
}

fn worker(sockets: &[Option<TcpStream>], index: usize, health: &Arc<Health>) -> io::Result<Worker> {
    let link = |(host, socket): (usize, &Option<TcpStream>)| {
        socket.as_ref().map(|socket| Ok(Link { socket: socket.try_clone()?, host, health: health.clone() })).transpose()
    };
    let (links, hooks) = (sockets.iter().enumerate().map(link).collect::<io::Result<_>>()?, Hooks::default());
    let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
    let (mut builders, threads) = initialize_networking_from_sockets(local, links, index, 1, hooks)?;
    // Dropping them would wait for hosts that may be gone. They end when the sockets close.
    std::mem::forget(threads);
    // Without a clock, the worker would never sleep.
    Ok(Worker::new(Config::default(), Allocator::Tcp(builders.remove(0).build()), Some(Instant::now())))
}

fn exchange_all(
    mut worker: Worker,
    health: &Health,
    requests: &Receiver<Parcels>,
    replies: &Sender<Result<Parcels, Loss>>,
) {
    let (index, hosts) = (worker.index(), worker.peers());
    let (mut input, arrived) = (InputHandle::new(), Rc::new(RefCell::new(Vec::new())));
    let inbox = Rc::clone(&arrived);
    worker.dataflow::<u64, _, _>(|scope| {
        let by_host = Exchange::new(|parcel: &Parcel| parcel.0);
        scope.input_from(&mut input).container::<Vec<Parcel>>().sink(by_host, "inbox", move |(input, _)| {
            input.for_each(|epoch, parcels| {
                inbox.borrow_mut().extend(parcels.drain(..).map(|one| (epoch.least().copied(), one)))
            });
        });
    });
    for (parcels, epoch) in requests.iter().zip(0..) {
        let others = parcels.into_iter().enumerate().filter(|&(host, _)| host != index);
        others.for_each(|(host, words)| input.send((host as u64, index, words)));
        input.advance_to(epoch + 1);
        // One parcel comes from each host, so counting them saves the round trip that a frontier would take.
        let is_complete = || arrived.borrow().iter().filter(|parcel| parcel.0 == Some(epoch)).count() == hosts - 1;
        worker.step();
        while !is_complete() {
            let loss = health.first_loss.get();
            worker.step_or_park(Some(NAP));
            if let Some(loss) = loss.filter(|_| !is_complete()) {
                let _ = replies.send(Err(loss.clone()));
                return;
            }
        }
        let mut received = vec![Vec::new(); hosts];
        for (_, (_, from, words)) in arrived.borrow_mut().extract_if(.., |parcel| parcel.0 == Some(epoch)) {
            received[from] = words;
        }
        let _ = replies.send(Ok(received));
    }
}
