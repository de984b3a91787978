//! A connection whose failure is a value. Timely's own threads would panic, and a cut cable would go unnoticed.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use timely::communication::allocator::zero_copy::stream::Stream;

/// A host whose system has not answered for this long is lost. One that is merely busy still answers.
const SILENCE: Duration = Duration::from_secs(15);
const BETWEEN_PROBES: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Loss {
    pub host: usize,
    pub cause: String,
}

/// What the links of one host share.
#[derive(Default)]
pub struct Health {
    pub first_loss: OnceLock<Loss>,
    /// Set once the worker is gone, and no longer minds what becomes of timely's threads.
    pub closed: OnceLock<()>,
}

pub struct Link {
    pub socket: TcpStream,
    pub host: usize,
    pub health: Arc<Health>,
}

pub fn tune(socket: &TcpStream) -> io::Result<()> {
    let probes = TcpKeepalive::new().with_time(BETWEEN_PROBES).with_interval(BETWEEN_PROBES);
    let retries = (SILENCE.as_secs() / BETWEEN_PROBES.as_secs()) as u32;
    SockRef::from(socket).set_tcp_keepalive(&probes.with_retries(retries))?;
    #[cfg(target_os = "linux")]
    SockRef::from(socket).set_tcp_user_timeout(Some(SILENCE))?;
    socket.set_read_timeout(None)?;
    socket.set_nodelay(true)
}

impl Link {
    fn note(&self, cause: String) {
        self.health.first_loss.get_or_init(|| Loss { host: self.host, cause });
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.socket.read(buffer) {
            Ok(0) => self.note("it has closed the connection".into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return self.read(buffer),
            Err(error) => self.note(error.to_string()),
            read => return read,
        }
        // Timely's reader has no other way to end, and this one prints nothing.
        self.health.closed.wait();
        std::panic::resume_unwind(Box::new(()))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write_all(bytes).unwrap_or_else(|error| self.note(error.to_string()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Link> {
        Ok(Link { socket: self.socket.try_clone()?, host: self.host, health: Arc::clone(&self.health) })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    /// The sockets are closed by their owner.
    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        Ok(())
    }
}
