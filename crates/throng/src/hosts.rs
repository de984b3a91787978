//! The host file of a cluster.

use std::net::ToSocketAddrs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use throng_cluster::{Cluster, Host};
use throng_model::{Control, Diagnostic, Mesh, Span};

use crate::read_text;

const MOST_HOSTS: usize = 1024;

/// Which host of which cluster this process is.
#[derive(Clone, Debug)]
pub struct Hosts {
    /// One `address:port` a line. Blank lines and those that start with `#` do not count.
    pub file: PathBuf,
    /// From 0.
    pub index: usize,
    /// How long to wait for the others.
    pub patience: Duration,
}

impl Hosts {
    pub fn join(&self, control: &Control) -> Result<Arc<dyn Mesh>, Diagnostic> {
        let error = |message: String| Diagnostic::error("hosts", Span::NONE, message);
        let file = self.file.display();
        let text = read_text(&self.file).map_err(|cause| error(format!("cannot read `{file}`: {cause}")))?;
        let mut hosts: Vec<Host> = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let name = line.split('#').next().unwrap_or_default().trim();
            if name.is_empty() {
                continue;
            }
            let refusal = |cause: &str| error(format!("`{name}`, in line {number} of `{file}`, {cause}"));
            let address = match name.to_socket_addrs().map(|mut addresses| addresses.next()) {
                Ok(Some(address)) if !address.ip().is_unspecified() && address.port() != 0 => address,
                Ok(_) => return Err(refusal("does not name one port of one machine")),
                Err(cause) => return Err(refusal(&format!("is no address and port: {cause}"))),
            };
            if hosts.iter().any(|host| host.address == address) {
                return Err(refusal("is there twice"));
            }
            hosts.push(Host { name: name.into(), address });
        }
        if self.index >= hosts.len() || hosts.len() > MOST_HOSTS {
            let message = format!("`{file}` names {} hosts, and this is to be host {}", hosts.len(), self.index);
            return Err(error(message).help(format!("hosts count from 0, and there can be {MOST_HOSTS}")));
        }
        Ok(Arc::new(Cluster::join(&hosts, self.index, self.patience, control)?))
    }
}
