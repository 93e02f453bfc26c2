"""Find features that are silently switched off."""
