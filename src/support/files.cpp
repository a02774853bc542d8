#include "support/files.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <utility>

namespace ringlet::detail {
namespace {

constexpr const char* partial_infix = ".partial";

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return "." / file.parent_path();
}

[[noreturn]] void throw_unwritable(const std::filesystem::path& path, std::error_code error) {
  throw std::filesystem::filesystem_error{"cannot write", path, error};
}

/// Throws with errno unless the system call succeeded.
void check_call(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) throw_unwritable(path, {errno, std::generic_category()});
}

/// An error category with the codes of errno, whose messages say that only the folder's sync
/// failed.
class FolderSyncErrors final : public std::error_category {
 public:
  const char* name() const noexcept override { return "folder sync"; }
  std::string message(int code) const override {
    return "its folder could not be synced, so a loss of power may undo the save: " +
           std::generic_category().message(code);
  }
};

void sync_folder_of(const std::filesystem::path& file) {
  static const FolderSyncErrors category;
  const int folder = open(folder_of(file).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // EINVAL comes from a file system that cannot sync a folder.
  const int error = folder >= 0 && (fsync(folder) == 0 || errno == EINVAL) ? 0 : errno;
  if (folder >= 0) close(folder);
  if (error != 0) throw_unwritable(file, {error, category});
}

/// The descriptor, if the path is an entry of /proc/self/fd.
std::optional<int> descriptor_at(const std::filesystem::path& path) {
  const std::string name = path.filename();
  int number = 0;
  std::error_code absent;
  if (std::from_chars(name.data(), name.data() + name.size(), number).ec != std::errc{} ||
      !equivalent(folder_of(path), "/proc/self/fd", absent)) {
    return std::nullopt;
  }
  return number;
}

/// Copies the owner, the access list and the mode of `old` to a file that so far only its owner can
/// open. At no step can anyone open the file who could not open `old`.
bool copy_permissions(const std::filesystem::path& old, int file) {
  struct stat status {};
  if (stat(old.c_str(), &status) != 0) return errno == ENOENT;
  const bool same_group = fchown(file, status.st_uid, status.st_gid) == 0 ||
                          fchown(file, static_cast<uid_t>(-1), status.st_gid) == 0;

  constexpr const char* access_list = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(old.c_str(), access_list, list.data(), list.size());
  if (size > 0 && same_group) {
    if (fsetxattr(file, access_list, list.data(), static_cast<std::size_t>(size), 0) != 0)
      return false;
  } else {
    // The file may have inherited an access list from its folder.
    fremovexattr(file, access_list);
  }

  mode_t mode = status.st_mode & 0777;
  // If the group could not be kept, the new group gets no more access than everyone had.
  if (!same_group) mode &= ~mode_t{S_IRWXG} | (mode & S_IRWXO) << 3;
  // A file system with fixed modes, such as FAT, refuses.
  return fchmod(file, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

/// While it lives, this thread's writes raise no SIGPIPE.
class SigpipeGuard {
 public:
  SigpipeGuard() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
  }
  ~SigpipeGuard() {
    const timespec at_once{};
    if (sigismember(&before_, SIGPIPE) == 0) sigtimedwait(&sigpipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  SigpipeGuard(const SigpipeGuard&) = delete;
  SigpipeGuard& operator=(const SigpipeGuard&) = delete;

 private:
  sigset_t sigpipe_{};
  sigset_t before_{};
};

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream in{path, std::ios::binary};
  if (!in) return std::nullopt;
  std::ostringstream contents;
  contents << in.rdbuf();
  return contents.str();
}

TemporaryFolder::TemporaryFolder() {
  std::string name = absolute(std::filesystem::temp_directory_path()) / "ringlet-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::filesystem::filesystem_error{"cannot make", name, {errno, std::generic_category()}};
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::error_code write_all(int descriptor, std::span<const std::byte> bytes) {
  const SigpipeGuard guard;
  while (!bytes.empty()) {
    if (const ssize_t written = write(descriptor, bytes.data(), bytes.size()); written >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return {errno, std::generic_category()};
    }
  }
  return {};
}

Destination Destination::of(const std::filesystem::path& path) {
  // `stat` comes first so that the kernel follows the links, and refuses a loop or another user's
  // link in /tmp.
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  check_call(exists || errno == ENOENT, path);
  if (S_ISDIR(status.st_mode)) throw_unwritable(path, make_error_code(std::errc::is_a_directory));

  std::filesystem::path target = path;
  for (; is_symlink(target); target = target.parent_path() / read_symlink(target)) {
    if (const auto number = descriptor_at(target)) return {Kind::descriptor, path, *number};
  }
  if (!exists) return {Kind::absent, target};
  return S_ISREG(status.st_mode) ? Destination{Kind::file, target}
                                 : Destination{Kind::special, path};
}

Replacement::Replacement(std::filesystem::path path, Readers readers)
    : path_(std::move(path)), destination_(Destination::of(path_)) {
  if (destination_.kind == Destination::Kind::descriptor) {
    // Opening the path again would write a file from its start, over what is already there.
    file_ = fcntl(destination_.descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (destination_.kind == Destination::Kind::special) {
    file_ = open(path_.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC);
  } else {
    partial_ = destination_.path.string() + partial_infix + std::to_string(std::random_device{}());
    const bool shared = readers == Readers::anyone && destination_.kind != Destination::Kind::file;
    file_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, shared ? 0666 : 0600);
  }
  check_call(file_ >= 0, path_);
  if (readers == Readers::anyone && destination_.kind == Destination::Kind::file &&
      !copy_permissions(destination_.path, file_)) {
    const std::error_code error{errno, std::generic_category()};
    discard();
    throw_unwritable(path_, error);
  }
}

Replacement::~Replacement() { discard(); }

void Replacement::discard() {
  if (file_ >= 0) close(file_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void Replacement::write(std::span<const std::byte> bytes) {
  if (const std::error_code error = write_all(file_, bytes)) throw_unwritable(path_, error);
}

void Replacement::skip(std::size_t bytes) {
  if (!destination_.is_replaced()) return write(std::vector<std::byte>(bytes));
  check_call(lseek(file_, static_cast<off_t>(bytes), SEEK_CUR) >= 0, path_);
}

void Replacement::commit() {
  check_call(close(std::exchange(file_, -1)) == 0, path_);
  if (destination_.is_replaced())
    check_call(std::rename(partial_.c_str(), destination_.path.c_str()) == 0, path_);
}

void Replacement::commit_durably() {
  // A pipe or a terminal has nothing to sync.
  check_call(fsync(file_) == 0 || (errno == EINVAL && !destination_.is_replaced()), path_);
  commit();
  if (destination_.is_replaced()) sync_folder_of(destination_.path);
}

void Replacement::check(const std::filesystem::path& path) {
  const Destination destination = Destination::of(path);
  if (destination.is_replaced()) {
    const Replacement trial{path, Readers::anyone};
  } else if (destination.kind == Destination::Kind::special) {
    check_call(access(path.c_str(), W_OK) == 0, path);
  } else if ((fcntl(destination.descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    throw_unwritable(path, make_error_code(std::errc::bad_file_descriptor));
  }
}

void Replacement::remove_unfinished(const std::filesystem::path& path) {
  const Destination destination = Destination::of(path);
  if (!destination.is_replaced()) return;
  const std::string start = destination.path.filename().string() + partial_infix;
  for (const auto& entry : std::filesystem::directory_iterator{folder_of(destination.path)}) {
    const std::string name = entry.path().filename();
    if (name.size() > start.size() && name.starts_with(start) &&
        name.find_first_not_of("0123456789", start.size()) == std::string::npos) {
      unlink(entry.path().c_str());
    }
  }
}

bool write_into(const std::filesystem::path& path, std::uint64_t offset,
                const std::function<std::span<const std::byte>()>& next) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream{std::fopen(path.c_str(), "r+e"),
                                                               &std::fclose};
  if (!stream) return false;
  const int file = fileno(stream.get());
  check_call(lseek(file, static_cast<off_t>(offset), SEEK_SET) >= 0, path);
  for (auto bytes = next(); !bytes.empty(); bytes = next()) {
    if (const std::error_code error = write_all(file, bytes)) throw_unwritable(path, error);
  }
  check_call(fsync(file) == 0, path);
  return true;
}

void replace_file(const std::filesystem::path& path, std::string_view contents, Readers readers) {
  Replacement file{path, readers};
  file.write(std::as_bytes(std::span{contents}));
  file.commit();
}

}  // namespace ringlet::detail
