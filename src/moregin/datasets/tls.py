"""This module tells a bad certificate, which no retry mends, from other failures of a connection."""

import ssl

from moregin.errors import chain_of


def certificate_fault(error: Exception) -> str | None:
    """Say what is wrong with the site's certificate, or return None if that was not the cause."""
    for link in chain_of(error):
        if isinstance(link, ssl.SSLCertVerificationError):
            reason = getattr(link, "verify_message", "it may have expired")
            return f"the site's certificate could not be verified ({reason})"
    return None
