package wbc;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.ProviderException;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.AlgorithmParameterSpec;
import java.security.spec.ECGenParameterSpec;
import java.util.Arrays;

/** A device's two signing keys, in a {@code KeyStore}. It is used under the folder's lock. */
final class HardwareKeys {
  private static final String ANDROID = "AndroidKeyStore";
  private static final int ANDROID_PURPOSE_SIGN = 4;
  private static final AlgorithmParameterSpec P_256 = new ECGenParameterSpec("secp256r1");
  private static final int POINT_LENGTH = 65;

  private final KeyStore store;
  private final DeviceOptions.KeyMaker maker;

  /** Holds a random number for the aliases, so that devices which share a store share no key. */
  private final File aliasFile;

  private HardwareKeys(KeyStore store, DeviceOptions.KeyMaker maker, File folder) {
    this.store = store;
    this.maker = maker == null ? this::generate : maker;
    aliasFile = new File(folder, "key-alias");
  }

  /** Gives null if the folder has the keys. */
  static HardwareKeys of(DeviceOptions options, File folder) throws IOException {
    KeyStore store = options.keyStore;
    if (options.mayUseAndroidKeyStore && Loader.isAndroid()) {
      try {
        store = KeyStore.getInstance(ANDROID);
        store.load(null);
      } catch (GeneralSecurityException | ProviderException e) {
        throw failure(
            e, ". With no keystore, as under Robolectric, choose DeviceOptions.keyInFolder()");
      }
    }
    return store == null ? null : new HardwareKeys(store, options.keyMaker, folder);
  }

  /** Replaces a slot's key, and gives the new one's uncompressed point. */
  byte[] make(int slot) throws IOException {
    try {
      String alias = alias(slot);
      if (has(alias)) {
        store.deleteEntry(alias);
      }
      KeyPair pair = maker.make(alias);
      if (pair.getPrivate().getEncoded() != null) {
        throw new IllegalArgumentException(
            "the key store makes keys that can be exported: use a token that does not,"
                + " or DeviceOptions.keyInFolder()");
      }
      byte[] publicKey = pair.getPublic().getEncoded();
      if (!store.containsAlias(alias)) {
        store.setKeyEntry(alias, pair.getPrivate(), null, new Certificate[] {label(publicKey)});
      }
      return Arrays.copyOfRange(publicKey, publicKey.length - POINT_LENGTH, publicKey.length);
    } catch (GeneralSecurityException | ProviderException e) {
      throw failure(e, "");
    }
  }

  /** Gives null if the key is gone. */
  byte[] sign(int slot, byte[] bytes) throws IOException {
    try {
      String alias = alias(slot);
      PrivateKey key = has(alias) ? (PrivateKey) store.getKey(alias, null) : null;
      if (key == null) {
        return null;
      }
      // Android signs in another provider than its store's, which it finds from the key.
      Signature signature =
          store.getType().equals(ANDROID)
              ? Signature.getInstance("SHA256withECDSA")
              : Signature.getInstance("SHA256withECDSA", store.getProvider());
      signature.initSign(key);
      signature.update(bytes);
      return signature.sign();
    } catch (GeneralSecurityException | ProviderException e) {
      if (isLostForGood(e)) {
        return null;
      }
      throw failure(e, "");
    }
  }

  private static boolean isLostForGood(Exception e) {
    return e instanceof UnrecoverableKeyException
        || e instanceof InvalidKeyException
            && e.getClass().getSimpleName().equals("KeyPermanentlyInvalidatedException");
  }

  private boolean has(String alias) throws IOException, GeneralSecurityException {
    if (store.getType().equalsIgnoreCase("PKCS11")) {
      // It lists the token only as it loads, and another process may have enrolled since.
      store.load(null, null);
    }
    return store.containsAlias(alias);
  }

  private String alias(int slot) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(aliasFile, "rw")) {
      if (file.length() < 8) {
        file.writeLong(new SecureRandom().nextLong());
        file.getFD().sync();
        file.seek(0);
      }
      return "wbc-" + Long.toHexString(file.readLong()) + "-" + slot;
    }
  }

  private KeyPair generate(String alias) throws GeneralSecurityException {
    AlgorithmParameterSpec spec = store.getType().equals(ANDROID) ? androidSpec(alias) : P_256;
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC", store.getProvider());
    generator.initialize(spec);
    return generator.generateKeyPair();
  }

  /** By reflection, so that one jar serves Android and every JVM. */
  private static AlgorithmParameterSpec androidSpec(String alias) {
    try {
      Class<?> type = Class.forName("android.security.keystore.KeyGenParameterSpec$Builder");
      Object builder =
          type.getConstructor(String.class, int.class).newInstance(alias, ANDROID_PURPOSE_SIGN);
      type.getMethod("setAlgorithmParameterSpec", AlgorithmParameterSpec.class)
          .invoke(builder, P_256);
      type.getMethod("setDigests", String[].class)
          .invoke(builder, (Object) new String[] {"SHA-256"});
      return (AlgorithmParameterSpec) type.getMethod("build").invoke(builder);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "the default key needs Android 6: give DeviceOptions a KeyMaker, or use keyInFolder()",
          e);
    }
  }

  /**
   * A {@code KeyStore} takes no private key without a certificate, and Java has no call that makes
   * one. Nothing checks this one, so it has no true signature.
   */
  private static Certificate label(byte[] publicKey) throws GeneralSecurityException {
    byte[] ecdsaWithSha256 = der(0x30, der(6, new byte[] {42, -122, 72, -50, 61, 4, 3, 2}));
    byte[] commonName = der(0x30, der(6, new byte[] {85, 4, 3}), der(12, ascii("wbc device")));
    byte[] name = der(0x30, der(0x31, commonName));
    byte[] validity = der(0x30, der(23, ascii("700101000000Z")), der(24, ascii("99991231235959Z")));
    byte[] serial = der(2, new byte[] {1});
    byte[] fields = der(0x30, serial, ecdsaWithSha256, name, validity, name, publicKey);
    byte[] certificate = der(0x30, fields, ecdsaWithSha256, der(3, new byte[2]));
    return CertificateFactory.getInstance("X.509")
        .generateCertificate(new ByteArrayInputStream(certificate));
  }

  /** A value of fewer than 256 bytes. */
  private static byte[] der(int tag, byte[]... parts) {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    ByteArrayOutputStream value = new ByteArrayOutputStream();
    value.write(tag);
    if (length > 127) {
      value.write(0x81);
    }
    value.write(length);
    for (byte[] part : parts) {
      value.write(part, 0, part.length);
    }
    return value.toByteArray();
  }

  private static byte[] ascii(String text) {
    return text.getBytes(StandardCharsets.US_ASCII);
  }

  private static IOException failure(Exception cause, String cure) {
    IOException failure =
        new WbcException(ErrorKind.TRY_AGAIN, "Io", "the key store failed: " + cause + cure);
    failure.initCause(cause);
    return failure;
  }
}
