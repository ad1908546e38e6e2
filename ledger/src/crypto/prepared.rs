//! `verify_strict` for keys that sign often, with the same verdict on every input.
//!
//! In the letters of RFC 8032, A is the key, B is the base point, a signature is a point R and a scalar s, and k is the
//! hash of R, A and the message. The strict check asks that s is reduced, that R and A are not of small order, and that
//! R's bytes are the encoding of `[s]B − [k]A`.
//!
//! Four things make it cheaper here, and none weakens it:
//!
//! - With 2^128·A kept, k splits into two halves, which halves the number of doublings.
//! - R is not decoded. If the encodings are equal, it is the point that was just computed.
//! - For the same reason, R is of small order exactly if its bytes are one of the eight encodings of such a point.
//! - Several points are encoded with one field inversion.
//!
//! Each equation is still checked by itself. All the arithmetic is curve25519-dalek's.

use std::sync::LazyLock;

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::scalar::HalfWidthScalar;
use curve25519_dalek::{EdwardsPoint, Scalar};
use sha2::{Digest, Sha512};

use crate::format::{PublicKey, Signature};

static SMALL_ORDER_ENCODINGS: LazyLock<[[u8; 32]; 8]> = LazyLock::new(|| EIGHT_TORSION.map(|point| point.compress().0));

/// The multiples of a key A that a check needs. A must not be of small order.
#[derive(Clone, Copy)]
pub struct Prepared {
    /// −A, which the low half of k multiplies.
    for_low_half: EdwardsPoint,
    /// −2^128·A, which the high half of k multiplies.
    for_high_half: EdwardsPoint,
}

impl Prepared {
    pub fn new(key: EdwardsPoint) -> Self {
        let two_to_the_128 = Scalar::from(u128::MAX) + Scalar::ONE;
        let for_low_half = -key;
        let for_high_half =
            EdwardsPoint::vartime_double_scalar_mul_basepoint(&two_to_the_128, &for_low_half, &Scalar::ZERO);
        Self { for_low_half, for_high_half }
    }

    /// What R has to be, or `None` if no R would do.
    fn expected_r(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> Option<EdwardsPoint> {
        let r = signature.0.first_chunk::<32>().filter(|r| !SMALL_ORDER_ENCODINGS.contains(r))?;
        let s = Scalar::from_canonical_bytes(*signature.0.last_chunk()?).into_option()?;
        let hash = Sha512::new().chain_update(r).chain_update(key.0).chain_update(message).finalize();
        let k = Scalar::from_bytes_mod_order_wide(&hash.into());
        let low = HalfWidthScalar::from_bytes(*k.as_bytes().first_chunk()?);
        let high = HalfWidthScalar::from_bytes(*k.as_bytes().last_chunk()?);
        Some(EdwardsPoint::vartime_triple_scalar_mul_basepoint(
            &low,
            &self.for_low_half,
            &high,
            &self.for_high_half,
            &s,
        ))
    }
}

/// Whether each signature is valid, in order.
pub fn verify<'a>(
    message: &[u8],
    signed: impl Iterator<Item = (&'a Prepared, &'a PublicKey, &'a Signature)>,
) -> Vec<bool> {
    let expected: Vec<_> =
        signed.map(|(prepared, key, signature)| (prepared.expected_r(key, message, signature), signature)).collect();
    let points: Vec<EdwardsPoint> = expected.iter().filter_map(|(point, _)| *point).collect();
    // Even an empty batch would cost an inversion.
    let encodings = if points.is_empty() { Vec::new() } else { EdwardsPoint::compress_batch_alloc(&points) };
    // There is one encoding for each signature that has a point.
    let mut encodings = encodings.into_iter();
    let mut answers = Vec::with_capacity(expected.len());
    for (point, signature) in &expected {
        let is_valid = point.is_some() && encodings.next().is_some_and(|r| signature.0.starts_with(r.as_bytes()));
        answers.push(is_valid);
    }
    answers
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::edwards::CompressedEdwardsY;
    use ed25519_dalek::VerifyingKey;

    use super::*;
    use crate::Verifier;

    fn scalar(rng: &mut fastrand::Rng) -> Scalar {
        Scalar::from_bytes_mod_order(std::array::from_fn(|_| rng.u8(..)))
    }

    /// The points of small order, and every encoding of a point whose y is not reduced, with either sign.
    fn odd_encodings() -> Vec<[u8; 32]> {
        let mut points: Vec<[u8; 32]> = EIGHT_TORSION.iter().map(|point| point.compress().0).collect();
        for lowest_byte in 0xed..=0xff {
            let mut unreduced = [0xff; 32];
            unreduced[0] = lowest_byte;
            points.push(unreduced);
        }
        let mut encodings = Vec::new();
        for point in points {
            let mut other_sign = point;
            other_sign[31] ^= 0x80;
            encodings.extend([point, other_sign]);
        }
        encodings
    }

    /// Adds the order of the group to the little-endian number `s`, which gives the same scalar unreduced.
    fn add_group_order(s: &mut [u8]) {
        let order_less_one = (-Scalar::ONE).to_bytes();
        let mut carry = 1;
        for (byte, added) in s.iter_mut().zip(order_less_one) {
            let sum = u16::from(*byte) + u16::from(added) + carry;
            *byte = sum as u8;
            carry = sum >> 8;
        }
    }

    /// A signature that is valid, or nearly so.
    #[derive(Debug)]
    struct Case {
        key: PublicKey,
        signature: Signature,
        /// Whether a point of small order was added to the key.
        key_has_torsion: bool,
    }

    impl Case {
        fn random(rng: &mut fastrand::Rng, odd: &[[u8; 32]], message: &[u8]) -> Self {
            // There are few secrets, so that keys repeat and the verifier's cache is used.
            let secret = Scalar::from(rng.u8(1..6));
            let nonce = if rng.u8(..8) == 0 { Scalar::ZERO } else { scalar(rng) };
            let key_torsion = if rng.bool() { 0 } else { rng.usize(..8) };
            let r_torsion = if rng.bool() { 0 } else { rng.usize(..8) };
            let mut encode = |scalar: &Scalar, torsion: usize| match rng.u8(..10) {
                0 => odd[rng.usize(..odd.len())],
                _ => (EdwardsPoint::mul_base(scalar) + EIGHT_TORSION[torsion]).compress().0,
            };
            let key = encode(&secret, key_torsion);
            let r = encode(&nonce, r_torsion);
            let k = Scalar::from_bytes_mod_order_wide(&Sha512::digest([&r[..], &key, message].concat()).into());
            let mut bytes = [r, (nonce + k * secret).to_bytes()].concat();
            match rng.u8(..10) {
                0 => bytes[rng.usize(..64)] ^= 1 << rng.u8(..8),
                1 => add_group_order(&mut bytes[32..]),
                _ => {}
            }
            let signature = Signature(bytes.try_into().unwrap());
            Self { key: PublicKey(key), signature, key_has_torsion: key_torsion != 0 }
        }

        fn passes_verify_strict(&self, message: &[u8]) -> bool {
            let signature = ed25519_dalek::Signature::from_bytes(&self.signature.0);
            VerifyingKey::from_bytes(&self.key.0).is_ok_and(|key| key.verify_strict(message, &signature).is_ok())
        }

        fn prepared_key(&self) -> Option<Prepared> {
            CompressedEdwardsY(self.key.0).decompress().filter(|point| !point.is_small_order()).map(Prepared::new)
        }
    }

    #[test]
    fn the_verdict_is_that_of_verify_strict() {
        let mut rng = fastrand::Rng::with_seed(25519);
        let odd = odd_encodings();
        let verifier = Verifier::default();
        let mut valid = 0;
        let mut valid_with_torsion = 0;
        let mut invalid = 0;
        for _ in 0..500 {
            let message = rng.u64(..).to_be_bytes();
            let cases: Vec<Case> = (0..rng.usize(1..20)).map(|_| Case::random(&mut rng, &odd, &message)).collect();
            for case in &cases {
                let answer = verifier.is_valid(&case.key, &message, &case.signature);
                assert_eq!(answer, case.passes_verify_strict(&message), "{case:?}");
            }

            let usable: Vec<_> = cases.iter().filter_map(|case| Some((case.prepared_key()?, case))).collect();
            let answers =
                verify(&message, usable.iter().map(|(prepared, case)| (prepared, &case.key, &case.signature)));
            assert_eq!(answers.len(), usable.len());
            for ((_, case), is_valid) in usable.iter().zip(answers) {
                assert_eq!(is_valid, case.passes_verify_strict(&message), "{case:?} among {cases:?}");
                valid += usize::from(is_valid);
                valid_with_torsion += usize::from(is_valid && case.key_has_torsion);
                invalid += usize::from(!is_valid);
            }
        }
        assert!(valid > 800, "{valid}");
        assert!(valid_with_torsion > 100, "{valid_with_torsion}");
        assert!(invalid > 2000, "{invalid}");
    }
}
