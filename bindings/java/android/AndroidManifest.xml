<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="wbc.android">
  <uses-sdk android:minSdkVersion="21" />
  <!-- For a Device's calls, and for RangeSource.of(URL). -->
  <uses-permission android:name="android.permission.INTERNET" />
</manifest>
