"""The detection methods that Prober and Decoder share."""
