//! The addresses that go into the access file.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// Where workers should try to connect, in order.
pub fn addresses(bound: SocketAddr, advertised: Option<&str>) -> Vec<String> {
    let port = bound.port();
    match advertised {
        Some(host) if let Ok(ip) = host.parse() => vec![SocketAddr::new(ip, port).to_string()],
        Some(host) if host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()) => vec![host.into()],
        Some(host) => vec![format!("{host}:{port}")],
        None if !bound.ip().is_unspecified() => vec![bound.to_string()],
        None => addresses_of_this_host(bound),
    }
}

/// The loopback comes first. A worker on this host then never needs the network, and one elsewhere is refused by its
/// own loopback at once.
fn addresses_of_this_host(bound: SocketAddr) -> Vec<String> {
    let port = bound.port();
    let loopback: IpAddr = if bound.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    let by_name = format!("{}:{port}", gethostname::gethostname().to_string_lossy());
    let mut addresses = vec![SocketAddr::new(loopback, port).to_string(), by_name];
    for interface in if_addrs::get_if_addrs().unwrap_or_default() {
        let is_routed = !interface.is_loopback() && !interface.is_link_local();
        if is_routed && (interface.ip().is_ipv4() || bound.is_ipv6()) {
            addresses.push(SocketAddr::new(interface.ip(), port).to_string());
        }
    }
    addresses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_are_sent_to_an_address_that_they_can_use() {
        let of = |bound: &str, advertised| addresses(bound.parse().unwrap(), advertised);
        assert_eq!(of("127.0.0.2:70", None), ["127.0.0.2:70"]);
        assert_eq!(of("0.0.0.0:70", Some("head")), ["head:70"]);
        assert_eq!(of("0.0.0.0:70", Some("head:80")), ["head:80"]);
        assert_eq!(of("[::]:70", Some("::1")), ["[::1]:70"]);
        let everywhere = of("0.0.0.0:70", None);
        assert_eq!(everywhere[..2], ["127.0.0.1:70".into(), format!("{}:70", gethostname::gethostname().display())]);
    }
}
