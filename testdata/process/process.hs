-- What the process looks like to the operating system. The argument picks a scene, and
-- test/programs/process_test.go sets its limits and flags. A scene that goes wrong fails.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (isPrefixOf, sort)
import Foreign hiding (void)
import Foreign.C
import GHC.Conc (getNumProcessors)
import System.Directory
import System.Environment
import System.Exit
import System.Mem
import System.Posix
import System.Process (callCommand)
import System.Posix.Internals (c_open, o_RDONLY)

-- openFd's type depends on the version of unix.
open :: FilePath -> CInt -> IO Fd
open path flags = Fd <$> throwErrnoIfMinus1 "open" (withCString path (\name -> c_open name flags 0o600))

foreign import ccall unsafe "pthread_barrier_init" barrierInit :: Ptr () -> Ptr () -> CUInt -> IO CInt
foreign import ccall safe "pthread_barrier_wait" barrierWait :: Ptr () -> IO CInt

expect :: (Eq a, Show a) => String -> a -> a -> IO ()
expect what want got = unless (got == want) (fail (what ++ ": " ++ show got ++ ", want " ++ show want))

together :: Int -> IO a -> IO [a]
together n act = replicateM n (newEmptyMVar >>= \v -> v <$ forkIO (act >>= putMVar v)) >>= mapM takeMVar

-- Needs n OS threads at once.
burst :: Int -> IO ()
burst n = do
  barrier <- callocBytes 64
  barrierInit barrier nullPtr (fromIntegral n) >>= expect "pthread_barrier_init" 0
  void (together n (barrierWait barrier))

threadIds :: IO [FilePath]
threadIds = sort <$> listDirectory "/proc/self/task"

threadNames :: IO [String]
threadNames = threadIds >>= fmap concat . mapM (\t -> handle gone (nameOf t))
  where
    nameOf t = readFile ("/proc/self/task/" ++ t ++ "/comm") >>= \s -> lines s <$ evaluate (length s)
    gone :: IOException -> IO [String]
    gone _ = pure []

-- Builds 240 MB of small objects, and looks at the process while they are live.
{-# NOINLINE withLargeHeap #-}
withLargeHeap :: Int -> IO () -> IO ()
withLargeHeap first look = do
  let cells = [first .. first + 5999999]
  _ <- evaluate (length cells)
  look
  expect "sum" (6000000 * first + 17999997000000) (sum cells)

growAndShrink :: Int -> IO ()
growAndShrink first = do
  let pagers = length . filter (== "hs:pager") <$> threadNames
  pagers >>= expect "pagers of a small heap" 0
  spare <- (>) <$> getNumProcessors <*> getNumCapabilities
  withLargeHeap first $ do
    pagers >>= expect "pagers" (fromEnum spare)
    mappings <- length . filter ("1800" `isPrefixOf`) . lines <$> readFile "/proc/self/maps"
    unless (mappings `elem` [1 .. 8]) (fail (show mappings ++ " mappings make up the old space"))
  replicateM_ 2 performMajorGC
  pages <- read . (!! 1) . words <$> readFile "/proc/self/statm"
  when (pages * 4096 > (60 * 1024 * 1024 :: Int)) (fail (show pages ++ " pages are still resident"))

scene :: String -> IO ()
scene "names" = burst 4 >> threadNames >>= mapM_ putStrLn
scene "stop" = do
  burst 16
  pid <- show <$> getProcessID
  before <- threadIds
  replicateM_ 3 . callCommand $
    "kill -STOP " ++ pid ++ "; until grep -q '^State:.T' /proc/" ++ pid ++ "/status; do kill -0 " ++ pid
      ++ " || exit; done; kill -CONT " ++ pid
  burst 8
  threadIds >>= expect "thread ids" before
scene "retire" = replicateM_ 2 (burst 32 >> dwindle (1200 :: Int))
  where
    dwindle polls = do
      workers <- length . filter (== "hs:worker") <$> threadNames
      threads <- length <$> threadIds
      when (workers > 8 || threads > 24) $ do
        when (polls == 0) (fail (show (workers, threads) ++ " workers and threads remain"))
        threadDelay 50000 >> dwindle (polls - 1)
scene "refused" = do
  -- Leaves no address space for the stacks. Unlike the limit on processes, this binds root too.
  pages <- read . head . words <$> readFile "/proc/self/statm"
  let limit = ResourceLimit (pages * 4096 + 4 * 1024 * 1024)
  setResourceLimit ResourceTotalMemory (ResourceLimits limit limit)
  burst 200
scene "allocate" = do
  let megabyte = 1024 * 1024
  blocks <- forM [1 .. 500 :: Int] $ \i -> do
    block <- mallocForeignPtrBytes megabyte
    block <$ withForeignPtr block (\p -> fillBytes p (fromIntegral i) megabyte)
  when rtsSupportsBoundThreads (burst 4)
  performMajorGC
  mapM (`withForeignPtr` (`peekElemOff` (megabyte - 1))) blocks
    >>= expect "last bytes" (map fromIntegral [1 .. 500 :: Int] :: [Word8])
scene "pager" = do
  growAndShrink 1000
  forkProcess (growAndShrink 2000) >>= getProcessStatus True False >>= expect "child" (Just (Exited ExitSuccess))
scene "no-stdin" = do
  -- With -threaded, base's I/O manager has taken the number.
  unless rtsSupportsBoundThreads $
    open "/dev/null" o_RDONLY >>= expect "first free descriptor" 0
  let work = together 4 (threadDelay 1000 >> performMajorGC)
  _ <- work
  forkProcess (void work) >>= getProcessStatus True False >>= expect "child" (Just (Exited ExitSuccess))
scene "no-migration" = do
  let capability = fst <$> (myThreadId >>= threadCapability)
  home <- capability
  seen <- together 8 . forM [1 .. 200 :: Int] $ \i -> evaluate (length (show [i .. i + 200])) >> yield >> capability
  expect "other capabilities used" [] (take 1 (filter (/= home) (concat seen)))
scene other = fail ("no scene " ++ other)

main :: IO ()
main = getArgs >>= mapM_ scene
