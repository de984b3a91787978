//! Opens one connection between each two hosts: a host calls those before it in the file, and is called by the rest.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use throng_model::{Control, Diagnostic};

use crate::{Host, failure, link};

const MAGIC: &[u8; 8] = b"throng\0\x01";
const BETWEEN_TRIES: Duration = Duration::from_millis(5);
const ONE_TRY: Duration = Duration::from_secs(1);

/// What a caller says first: that it is throng, of how many hosts, whom it wants, and which host it is.
fn greeting(hosts: usize, callee: usize, caller: usize) -> Vec<u8> {
    MAGIC.iter().copied().chain([hosts, callee, caller].into_iter().flat_map(|n| (n as u32).to_le_bytes())).collect()
}

pub fn connect_all(
    hosts: &[Host],
    index: usize,
    patience: Duration,
    control: &Control,
) -> Result<Vec<Option<TcpStream>>, Diagnostic> {
    let listener =
        TcpListener::bind(hosts[index].address).and_then(|bound| bound.set_nonblocking(true).map(|()| bound));
    let listener = listener.map_err(|error| {
        failure(format!("cannot listen on `{}`: {error}", hosts[index].name))
            .help("`--host` must give the line of the host file that names this machine")
    })?;
    let (started, mut sockets) = (Instant::now(), Vec::from_iter(hosts.iter().map(|_| None)));
    loop {
        while let Ok((socket, _)) = listener.accept() {
            // What is not the call of an awaited host is hung up on.
            if let Ok(Some(caller)) = answer(&socket, hosts.len(), index) {
                sockets[caller].get_or_insert(socket);
            }
        }
        for (callee, socket) in sockets.iter_mut().enumerate().take(index).filter(|(_, socket)| socket.is_none()) {
            *socket = call(&hosts[callee], &greeting(hosts.len(), callee, index)).ok();
        }
        let Some(absent) = (0..hosts.len()).find(|&host| host != index && sockets[host].is_none()) else {
            return Ok(sockets);
        };
        if started.elapsed() > patience || control.must_stop().is_some() {
            let message = format!("`{}` has not joined after {} s", hosts[absent].name, started.elapsed().as_secs());
            return Err(failure(message).help("start the same command on each host, with the same host file"));
        }
        std::thread::sleep(BETWEEN_TRIES);
    }
}

fn call(host: &Host, greeting: &[u8]) -> io::Result<TcpStream> {
    let mut socket = TcpStream::connect_timeout(&host.address, ONE_TRY)?;
    link::tune(&socket)?;
    socket.write_all(greeting).map(|()| socket)
}

fn answer(mut socket: &TcpStream, hosts: usize, index: usize) -> io::Result<Option<usize>> {
    let mut heard = greeting(0, 0, 0);
    socket.set_nonblocking(false)?;
    socket.set_read_timeout(Some(ONE_TRY))?;
    socket.read_exact(&mut heard)?;
    link::tune(socket)?;
    Ok((index + 1..hosts).find(|&caller| heard == greeting(hosts, index, caller)))
}
