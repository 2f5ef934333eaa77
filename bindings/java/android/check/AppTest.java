import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import android.content.Context;
import java.io.File;
import java.io.IOException;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.annotation.Config;

@RunWith(RobolectricTestRunner.class)
@Config(sdk = 34, manifest = Config.NONE)
public class AppTest {
  private Context context;

  @Before
  public void passForAndroid() {
    // The library then calls System.loadLibrary and asks for Android's keystore, as on a phone.
    System.setProperty("java.vm.name", "Dalvik");
    context = RuntimeEnvironment.getApplication();
  }

  @Test
  public void tablesAndStreams() throws IOException {
    App.tablesAndStreams();
  }

  @Test
  public void ranges() throws IOException {
    App.ranges();
  }

  @Test
  public void recordsInSqlite() throws IOException {
    App.records(context);
  }

  @Test
  public void aDeviceWithItsKeyInItsFolder() throws IOException {
    App.enrolWithKeyInFolder(context, "in-folder");
    assertTrue(new File(App.folder(context), "key-0").exists());
  }

  @Test
  public void withNoKeystoreTheDefaultFailsAndWritesNothing() {
    String said = assertThrows(IOException.class, () -> App.enrol(context, "none")).getMessage();
    assertTrue(said, said.contains("AndroidKeyStore") && said.contains("keyInFolder()"));
    assertFalse(App.folder(context).exists());
  }

  @Test
  public void theDefaultKeyIsInAStandInForTheKeystore() throws IOException {
    try (StandInKeystore keystore = new StandInKeystore()) {
      App.enrol(context, "phone");
      assertEquals(1, keystore.keys.size());
      assertFalse(new File(App.folder(context), "key-0").exists());
      assertEquals("answered", App.call(context, "phone"));

      // A busy keystore must not cost the user a login.
      keystore.isBusy = true;
      String said = assertThrows(IOException.class, () -> App.call(context, "phone")).getMessage();
      assertTrue(said, said.contains("the key store failed"));
      keystore.isBusy = false;
      assertEquals("answered", App.call(context, "phone"));

      keystore.keys.values().forEach(key -> key.isInvalidated = true);
      assertEquals("NeedsAdmission", App.call(context, "phone"));
      App.enrol(context, "phone");
      assertEquals("answered", App.call(context, "phone"));

      // As when the folder is copied to another phone.
      keystore.keys.clear();
      assertEquals("NeedsAdmission", App.call(context, "phone"));
    }
  }
}
