//! `verify_strict` for keys that sign often, with the same verdict on every input.
//!
//! That check is: s is reduced, R and A are not of small order, and R's bytes are the encoding of [s]B − [k]A. Three
//! things make it cheaper, and none weakens it. With 2^128·A kept, k splits into halves, which halves the doublings.
//! R need not be decoded, for if the encodings are equal it is the point just computed. And encoding several points
//! takes one inversion. Each equation is still checked by itself. All the arithmetic is curve25519-dalek's.

use curve25519_dalek::scalar::HalfWidthScalar;
use curve25519_dalek::{EdwardsPoint, Scalar};
use sha2::{Digest, Sha512};

use crate::format::{PublicKey, Signature};

/// −A and −2^128·A, for a key A that is not of small order.
#[derive(Clone, Copy)]
pub struct Prepared([EdwardsPoint; 2]);

impl Prepared {
    pub fn new(key: EdwardsPoint) -> Self {
        let half_way = Scalar::from(u128::MAX) + Scalar::ONE;
        Self([-key, EdwardsPoint::vartime_double_scalar_mul_basepoint(&half_way, &-key, &Scalar::ZERO)])
    }

    /// What R has to be, or `None` if no R would do.
    fn expected(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> Option<EdwardsPoint> {
        let (r, s) = (signature.0.first_chunk::<32>()?, signature.0.last_chunk()?);
        let s = Scalar::from_canonical_bytes(*s).into_option()?;
        let k = Scalar::from_bytes_mod_order_wide(
            &Sha512::new().chain_update(r).chain_update(key.0).chain_update(message).finalize().into(),
        );
        let [low, high] =
            [k.as_bytes().first_chunk()?, k.as_bytes().last_chunk()?].map(|half| HalfWidthScalar::from_bytes(*half));
        Some(EdwardsPoint::vartime_triple_scalar_mul_basepoint(&low, &self.0[0], &high, &self.0[1], &s))
            .filter(|point| !point.is_small_order())
    }
}

/// The verdict on each signature.
pub fn verify<'a>(
    message: &[u8],
    signed: impl Iterator<Item = (&'a Prepared, &'a PublicKey, &'a Signature)>,
) -> Vec<bool> {
    let expected: Vec<_> =
        signed.map(|(prepared, key, signature)| (prepared.expected(key, message, signature), signature)).collect();
    let points: Vec<EdwardsPoint> = expected.iter().filter_map(|(point, _)| *point).collect();
    let mut encodings =
        if points.is_empty() { Vec::new() } else { EdwardsPoint::compress_batch_alloc(&points) }.into_iter();
    expected
        .iter()
        .map(|(point, signature)| {
            point.and_then(|_| encodings.next()).is_some_and(|r| signature.0.starts_with(r.as_bytes()))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;
    use curve25519_dalek::edwards::CompressedEdwardsY;
    use ed25519_dalek::VerifyingKey;

    use super::*;
    use crate::Verifier;

    fn scalar(rng: &mut fastrand::Rng) -> Scalar {
        Scalar::from_bytes_mod_order(std::array::from_fn(|_| rng.u8(..)))
    }

    /// The points of small order, and every encoding of a point whose y is not reduced, with either sign.
    fn odd_encodings() -> Vec<[u8; 32]> {
        let unreduced = (0xed..=0xff).map(|low| std::array::from_fn(|place| if place == 0 { low } else { 0xff }));
        let all = EIGHT_TORSION.iter().map(|point| point.compress().0).chain(unreduced);
        all.flat_map(|bytes: [u8; 32]| {
            [0, 0x80].map(|sign| std::array::from_fn(|place| if place == 31 { bytes[31] ^ sign } else { bytes[place] }))
        })
        .collect()
    }

    #[test]
    fn the_verdict_is_that_of_verify_strict() {
        let (rng, odd, verifier) = (&mut fastrand::Rng::with_seed(25519), odd_encodings(), Verifier::default());
        let order_less_one = (-Scalar::ONE).to_bytes();
        let (mut valid, mut valid_with_torsion, mut compared) = (0, 0, 0);
        for _ in 0..500 {
            let message = rng.u64(..).to_be_bytes();
            let cases: Vec<(PublicKey, Signature, bool)> = (0..rng.usize(1..20))
                .map(|_| {
                    let (secret, nonce) =
                        (Scalar::from(rng.u8(1..6)), if rng.u8(..8) == 0 { Scalar::ZERO } else { scalar(rng) });
                    let [twist, skew] = [(); 2].map(|()| if rng.bool() { 0 } else { rng.usize(..8) });
                    let mut encode = |scalar: &Scalar, torsion: usize| match rng.u8(..10) {
                        0 => odd[rng.usize(..odd.len())],
                        _ => (EdwardsPoint::mul_base(scalar) + EIGHT_TORSION[torsion]).compress().0,
                    };
                    let (key, r) = (encode(&secret, twist), encode(&nonce, skew));
                    let k =
                        Scalar::from_bytes_mod_order_wide(&Sha512::digest([&r[..], &key, &message].concat()).into());
                    let mut bytes = [r, (nonce + k * secret).to_bytes()].concat();
                    match rng.u8(..10) {
                        0 => bytes[rng.usize(..64)] ^= 1 << rng.u8(..8),
                        // s plus the order of the group.
                        1 => drop(bytes[32..].iter_mut().zip(order_less_one).fold(1, |carry, (byte, more)| {
                            let sum = u16::from(*byte) + u16::from(more) + carry;
                            *byte = sum as u8;
                            sum >> 8
                        })),
                        _ => {}
                    }
                    (PublicKey(key), Signature(bytes.try_into().unwrap()), twist != 0)
                })
                .collect();
            let strict = |(key, signature, _): &(PublicKey, Signature, bool)| {
                VerifyingKey::from_bytes(&key.0).is_ok_and(|key| {
                    key.verify_strict(&message, &ed25519_dalek::Signature::from_bytes(&signature.0)).is_ok()
                })
            };
            for case in &cases {
                assert_eq!(verifier.is_valid(&case.0, &message, &case.1), strict(case), "{case:?}");
            }
            let point =
                |key: &PublicKey| CompressedEdwardsY(key.0).decompress().filter(|point| !point.is_small_order());
            let usable: Vec<_> = cases.iter().filter_map(|case| Some((Prepared::new(point(&case.0)?), case))).collect();
            let verdicts = verify(&message, usable.iter().map(|(prepared, case)| (prepared, &case.0, &case.1)));
            assert_eq!(verdicts, usable.iter().map(|(_, case)| strict(case)).collect::<Vec<_>>(), "{cases:?}");
            compared += verdicts.len();
            valid += verdicts.iter().filter(|verdict| **verdict).count();
            valid_with_torsion +=
                usable.iter().zip(&verdicts).filter(|((_, case), verdict)| case.2 && **verdict).count();
        }
        assert!(
            valid > 800 && valid_with_torsion > 100 && compared - valid > 2000,
            "{valid}, {valid_with_torsion} of {compared}"
        );
    }
}
