//! New files that other users cannot read, whatever their folder allows.

extern crate std;

use std::fs::File;
use std::io;
use std::path::Path;

/// Makes a file for this user alone, and opens it for reading and writing.
///
/// # Errors
/// If the name is taken, or the file cannot be made.
pub fn create(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    return std::os::unix::fs::OpenOptionsExt::mode(&mut File::options(), 0o600)
        .read(true)
        .write(true)
        .create_new(true)
        .open(path);
    #[cfg(windows)]
    windows::create(path, &windows::Descriptor::for_this_user()?)
}

/// As [`create`], but for the users on the access list of the file `model`.
///
/// # Errors
/// As [`create`], or if that list cannot be read.
#[cfg(windows)]
pub fn create_like(path: &Path, model: &Path) -> io::Result<File> {
    windows::create(path, &windows::Descriptor::of(model)?)
}

/// The list is given when the file is made. Set later, it would not stop someone who had opened the file.
#[cfg(windows)]
#[allow(unsafe_code)]
mod windows {
    use alloc::format;
    use alloc::string::String;
    use alloc::vec::Vec;
    use core::ptr::null_mut;

    use windows_sys::Win32::Foundation::{
        GENERIC_READ, GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree,
    };
    use windows_sys::Win32::Security::Authorization::{
        ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW,
        GetNamedSecurityInfoW, SDDL_REVISION_1, SE_FILE_OBJECT,
    };
    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION, GetTokenInformation, PSECURITY_DESCRIPTOR, SECURITY_ATTRIBUTES,
        TOKEN_USER, TokenUser,
    };
    use windows_sys::Win32::Storage::FileSystem::{
        CREATE_NEW, CreateFileW, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_DELETE, FILE_SHARE_READ,
        FILE_SHARE_WRITE,
    };

    use super::std::ffi::OsStr;
    use super::std::os::windows::ffi::OsStrExt;
    use super::std::os::windows::io::FromRawHandle;
    use super::{File, Path, io};

    /// What `GetCurrentThreadEffectiveToken` gives, which Windows' headers define inline.
    const EFFECTIVE_TOKEN: isize = -6;

    /// A security descriptor that the system allocated.
    pub(super) struct Descriptor(PSECURITY_DESCRIPTOR);

    impl Descriptor {
        /// Nothing is inherited. Administrators and the system can take any file, as root can.
        pub(super) fn for_this_user() -> io::Result<Self> {
            let text = format!("D:P(A;;FA;;;{})(A;;FA;;;SY)(A;;FA;;;BA)", user_id()?);
            let (text, mut made) = (wide(text.as_ref())?, null_mut());
            // SAFETY: the text ends in a zero, and the other pointers are null or to a live value.
            check(unsafe {
                ConvertStringSecurityDescriptorToSecurityDescriptorW(
                    text.as_ptr(),
                    SDDL_REVISION_1,
                    &mut made,
                    null_mut(),
                )
            })?;
            Ok(Self(made))
        }

        pub(super) fn of(path: &Path) -> io::Result<Self> {
            let (path, mut found) = (wide(path.as_os_str())?, null_mut());
            // SAFETY: the path ends in a zero, and the other pointers are null or to a live value.
            let status = unsafe {
                GetNamedSecurityInfoW(
                    path.as_ptr(),
                    SE_FILE_OBJECT,
                    DACL_SECURITY_INFORMATION,
                    null_mut(),
                    null_mut(),
                    null_mut(),
                    null_mut(),
                    &mut found,
                )
            };
            match status {
                0 => Ok(Self(found)),
                _ => Err(io::Error::from_raw_os_error(status as i32)),
            }
        }
    }

    impl Drop for Descriptor {
        fn drop(&mut self) {
            // SAFETY: both makers leave the descriptor to be freed in this way, and nothing else has it.
            unsafe { LocalFree(self.0) };
        }
    }

    pub(super) fn create(path: &Path, descriptor: &Descriptor) -> io::Result<File> {
        let path = wide(path.as_os_str())?;
        let attributes = SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor.0,
            bInheritHandle: 0,
        };
        // SAFETY: the path ends in a zero, and the attributes and their descriptor outlive the call.
        let handle = unsafe {
            CreateFileW(
                path.as_ptr(),
                GENERIC_READ | GENERIC_WRITE,
                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                &attributes,
                CREATE_NEW,
                FILE_FLAG_OPEN_REPARSE_POINT,
                null_mut(),
            )
        };
        check((handle != INVALID_HANDLE_VALUE).into())?;
        // SAFETY: the handle is open, and nothing else owns it.
        Ok(unsafe { File::from_raw_handle(handle) })
    }

    /// The user's ID, as text. "The file's owner" would not do: in an elevated program, that is a group.
    fn user_id() -> io::Result<String> {
        // Aligned for a `TOKEN_USER`, with room after it for the longest ID, of 68 bytes.
        let (mut buffer, mut len, mut text) = ([0u64; 16], 0, null_mut());
        let (room, user) = (size_of_val(&buffer) as u32, buffer.as_mut_ptr().cast());
        // SAFETY: the first call fills the buffer, up to its length, with a `TOKEN_USER` and the ID
        // that it points to. The second gives a text that ends in a zero, and is ours to free.
        unsafe {
            let token = EFFECTIVE_TOKEN as _;
            check(GetTokenInformation(token, TokenUser, user, room, &mut len))?;
            let id = (*user.cast::<TOKEN_USER>()).User.Sid;
            check(ConvertSidToStringSidW(id, &mut text))?;
            let units = (0..).map(|at| *text.add(at)).take_while(|&unit| unit != 0);
            let id = String::from_utf16_lossy(&units.collect::<Vec<_>>());
            LocalFree(text.cast());
            Ok(id)
        }
    }

    fn wide(text: &OsStr) -> io::Result<Vec<u16>> {
        match text.as_encoded_bytes().contains(&0) {
            true => Err(io::ErrorKind::InvalidFilename.into()),
            false => Ok(text.encode_wide().chain([0]).collect()),
        }
    }

    fn check(has_succeeded: i32) -> io::Result<()> {
        match has_succeeded {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
