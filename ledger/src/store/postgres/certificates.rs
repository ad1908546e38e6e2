//! Checking a server's certificate as strictly as the TLS settings ask.

use std::sync::Arc;

use rustls::CertificateError::{NotValidForName, NotValidForNameContext, Other};
use rustls::Error::InvalidCertificate;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, SignatureScheme};

#[derive(Debug)]
pub struct CertificateCheck {
    /// If there are none, any certificate will do.
    pub authorities: Option<Authorities>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

/// Those of whom one must vouch for a server.
#[derive(Debug)]
pub struct Authorities {
    pub chain: Arc<WebPkiServerVerifier>,
    pub certificates: Vec<CertificateDer<'static>>,
    /// Whether the server's certificate must be for the host that was asked for.
    pub checks_name: bool,
}

impl ServerCertVerifier for CertificateCheck {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(authorities) = &self.authorities else { return Ok(ServerCertVerified::assertion()) };
        match authorities.chain.verify_server_cert(certificate, intermediates, host, ocsp_response, now) {
            // The name is compared last, so the chain is good.
            Ok(_) | Err(InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => {}
            // A self-signed certificate is its own authority, which the library objects to after it has checked the dates.
            Err(InvalidCertificate(Other(_))) if authorities.certificates.iter().any(|known| known == certificate) => {}
            Err(error) => return Err(error),
        }
        if authorities.checks_name {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
