/** The device's side of wbc's white-box encryption. */
module wbc {
  exports wbc;
}
