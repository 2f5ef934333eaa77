import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import android.security.keystore.KeyGenParameterSpec;
import android.security.keystore.KeyPermanentlyInvalidatedException;
import android.security.keystore.KeyProperties;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.*;
import java.security.cert.Certificate;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Collections;
import java.util.Date;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Stands in for Android's keystore, which Robolectric lacks, until it is closed. The keys are in
 * memory. Only the classes of the parameters and the exception are Android's own.
 */
final class StandInKeystore implements AutoCloseable {
  final Map<String, HiddenKey> keys = new HashMap<>();
  boolean isBusy;

  // As on Android, one provider keeps the keys and another signs.
  private final Offers keeper = new Offers("AndroidKeyStore");
  private final Offers signer = new Offers("AndroidKeyStoreBCWorkaround");

  StandInKeystore() {
    keeper.offer("KeyStore", "AndroidKeyStore", Store::new);
    keeper.offer("KeyPairGenerator", "EC", Generator::new);
    signer.offer("Signature", "SHA256withECDSA", Signer::new);
    Security.addProvider(keeper);
    Security.addProvider(signer);
  }

  @Override
  public void close() {
    Security.removeProvider(keeper.getName());
    Security.removeProvider(signer.getName());
  }

  private static final class Offers extends Provider {
    Offers(String name) {
      super(name, "0", "a stand-in");
    }

    void offer(String type, String algorithm, Supplier<Object> maker) {
      putService(
          new Service(this, type, algorithm, "", null, null) {
            @Override
            public Object newInstance(Object parameter) {
              return maker.get();
            }
          });
    }
  }

  static final class HiddenKey implements PrivateKey {
    PrivateKey secret;
    boolean isInvalidated;

    public String getAlgorithm() { return "EC"; }
    public String getFormat() { return null; }
    public byte[] getEncoded() { return null; }
  }

  private final class Generator extends KeyPairGeneratorSpi {
    private KeyGenParameterSpec spec;

    public void initialize(int bits, SecureRandom random) { throw new UnsupportedOperationException(); }

    public void initialize(AlgorithmParameterSpec parameters, SecureRandom random) {
      spec = (KeyGenParameterSpec) parameters;
      assertEquals(KeyProperties.PURPOSE_SIGN, spec.getPurposes());
      assertArrayEquals(new String[] {KeyProperties.DIGEST_SHA256}, spec.getDigests());
    }

    public KeyPair generateKeyPair() {
      try {
        KeyPairGenerator software = KeyPairGenerator.getInstance("EC");
        software.initialize(spec.getAlgorithmParameterSpec());
        KeyPair pair = software.generateKeyPair();
        HiddenKey key = new HiddenKey();
        key.secret = pair.getPrivate();
        keys.put(spec.getKeystoreAlias(), key);
        return new KeyPair(pair.getPublic(), key);
      } catch (GeneralSecurityException e) {
        throw new ProviderException(e);
      }
    }
  }

  private final class Signer extends SignatureSpi {
    private Signature software;

    protected void engineInitSign(PrivateKey key) throws InvalidKeyException {
      if (((HiddenKey) key).isInvalidated) {
        throw new KeyPermanentlyInvalidatedException();
      }
      try {
        software = Signature.getInstance("SHA256withECDSA");
      } catch (GeneralSecurityException e) {
        throw new ProviderException(e);
      }
      software.initSign(((HiddenKey) key).secret);
    }

    protected byte[] engineSign() throws SignatureException {
      if (isBusy) {
        throw new ProviderException("too many operations");
      }
      return software.sign();
    }

    protected void engineUpdate(byte one) throws SignatureException { software.update(one); }
    protected void engineUpdate(byte[] bytes, int at, int length) throws SignatureException { software.update(bytes, at, length); }
    protected void engineInitVerify(PublicKey key) { throw new UnsupportedOperationException(); }
    protected boolean engineVerify(byte[] signature) { throw new UnsupportedOperationException(); }
    protected void engineSetParameter(String name, Object value) { throw new UnsupportedOperationException(); }
    protected Object engineGetParameter(String name) { throw new UnsupportedOperationException(); }
  }

  private final class Store extends KeyStoreSpi {
    public void engineLoad(InputStream input, char[] password) {}
    public Key engineGetKey(String alias, char[] password) { return keys.get(alias); }
    public boolean engineContainsAlias(String alias) { return keys.containsKey(alias); }
    public boolean engineIsKeyEntry(String alias) { return keys.containsKey(alias); }
    public void engineDeleteEntry(String alias) { keys.remove(alias); }
    public Enumeration<String> engineAliases() { return Collections.enumeration(keys.keySet()); }
    public int engineSize() { return keys.size(); }

    public Certificate[] engineGetCertificateChain(String alias) { throw new UnsupportedOperationException(); }
    public Certificate engineGetCertificate(String alias) { throw new UnsupportedOperationException(); }
    public Date engineGetCreationDate(String alias) { throw new UnsupportedOperationException(); }
    public void engineSetKeyEntry(String alias, Key key, char[] password, Certificate[] chain) { throw new UnsupportedOperationException(); }
    public void engineSetKeyEntry(String alias, byte[] key, Certificate[] chain) { throw new UnsupportedOperationException(); }
    public void engineSetCertificateEntry(String alias, Certificate certificate) { throw new UnsupportedOperationException(); }
    public boolean engineIsCertificateEntry(String alias) { throw new UnsupportedOperationException(); }
    public String engineGetCertificateAlias(Certificate certificate) { throw new UnsupportedOperationException(); }
    public void engineStore(OutputStream output, char[] password) { throw new UnsupportedOperationException(); }
  }
}
