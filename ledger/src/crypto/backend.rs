//! Which of curve25519-dalek's back ends does the arithmetic of signatures.

/// The name of the back end that this build uses on this processor: `AVX-512 IFMA`, `AVX2` or `serial`.
///
/// curve25519-dalek does not tell, so this follows the way in which it chooses.
pub fn signature_backend() -> &'static str {
    #[cfg(all(
        target_arch = "x86_64",
        not(any(curve25519_dalek_backend = "serial", curve25519_dalek_backend = "fiat"))
    ))]
    {
        let is_built_for_ifma = cfg!(all(target_feature = "avx512ifma", target_feature = "avx512vl"));
        let has_ifma_code = cfg!(curve25519_dalek_backend = "avx512")
            || (is_built_for_ifma && !cfg!(curve25519_dalek_backend = "simd"));
        if has_ifma_code && is_x86_feature_detected!("avx512ifma") && is_x86_feature_detected!("avx512vl") {
            return "AVX-512 IFMA";
        }
        if is_x86_feature_detected!("avx2") {
            return "AVX2";
        }
    }
    "serial"
}
