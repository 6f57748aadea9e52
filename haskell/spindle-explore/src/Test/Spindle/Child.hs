{-# LANGUAGE InterruptibleFFI #-}

-- | One seeded run, in a forked process.
module Test.Spindle.Child (Outcome (..), runSeeded) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Maybe (fromMaybe)
import Foreign hiding (void)
import Foreign.C
import GHC.Conc (labelThread)
import qualified GHC.Foreign
import GHC.IO.Encoding (getFileSystemEncoding)
import GHC.IO.Handle.Types (Handle (..))
import System.Environment (lookupEnv)
import System.IO
import System.IO.Unsafe (unsafePerformIO)
import System.Posix.Internals (c_unlink, withFilePath)
import System.Posix.Types (CPid (..))
import Test.Spindle.Story (endMark)

data Outcome
  = Unavailable
  | Passed
  | -- | The message, and the story as the runtime writes it.
    Failed String String

type SeedNextFork = Word64 -> CString -> IO Int

foreign import ccall unsafe "hs_spt_lookup" lookupStatic :: CString -> IO (FunPtr SeedNextFork)
foreign import ccall safe "dynamic" callSeedNextFork :: FunPtr SeedNextFork -> SeedNextFork
foreign import ccall safe "forkProcess" forkProcess :: StablePtr (IO ()) -> IO CPid
foreign import ccall interruptible "waitpid" waitpid :: CPid -> Ptr CInt -> CInt -> IO CPid
foreign import ccall unsafe "kill" kill :: CPid -> CInt -> IO CInt
foreign import ccall unsafe "_exit" exitNow :: CInt -> IO ()
foreign import ccall unsafe "mkdtemp" mkdtemp :: CString -> IO CString
foreign import ccall unsafe "rmdir" rmdir :: CString -> IO CInt

-- Both runtimes have the table of static pointers, so this links on either. Only Spindle's answers to the key.
findSeedNextFork :: IO (Maybe SeedNextFork)
findSeedNextFork = do
  function <- withCAString "spindle:explore1" lookupStatic
  pure (callSeedNextFork function <$ guard (function /= nullFunPtr))

-- Tests may run in parallel, and a seed is for the very next fork.
forking :: MVar ()
forking = unsafePerformIO (newMVar ())
{-# NOINLINE forking #-}

runSeeded :: Word64 -> IO () -> IO Outcome
runSeeded seed action = findSeedNextFork >>= maybe (pure Unavailable) (withFolder . run)
  where
    run :: SeedNextFork -> FilePath -> IO Outcome
    run seedNextFork folder = mask $ \restore -> do
      child <- withMVar forking $ \() -> withStandardHandles $ \release -> do
        accepted <- withFilePath (folder ++ storyFile) (seedNextFork seed)
        let main = release >> putMVar forking () >> report (folder ++ messageFile) (restore action)
        forM (guard (accepted /= 0)) $ \() ->
          bracket (newStablePtr main) freeStablePtr (throwErrnoIfMinus1 "exploring: fork" . forkProcess)
      maybe (pure Unavailable) (await >=> judge folder) child

storyFile, partialStoryFile, messageFile :: FilePath
storyFile = "/story"
partialStoryFile = storyFile ++ ".partial"
messageFile = "/message"

-- The child lacks the threads that might hold these Handles, and must not print what they have buffered.
withStandardHandles :: (IO () -> IO a) -> IO a
withStandardHandles use = flushStandardHandles >> hold [stdout, stderr] (pure ())
  where
    hold (FileHandle _ lock : rest) release = withMVar lock $ \state -> hold rest (putMVar lock state >> release)
    hold _ release = use release

flushStandardHandles :: IO ()
flushStandardHandles = mapM_ (orElse () . hFlush) [stdout, stderr]

-- The child never returns to the test framework.
report :: FilePath -> IO () -> IO ()
report file action = (`finally` exitNow 1) $ do
  result <- try action
  -- The story ends here, and not with the steps of this report.
  myThreadId >>= (`labelThread` endMark)
  flushStandardHandles
  case result of
    Left e -> withUtf8 file WriteMode (`hPutStr` displayException (e :: SomeException))
    Right () -> exitNow 0

await :: CPid -> IO CInt
await child = wait `onException` (kill child sigKill >> uninterruptibleMask_ wait)
  where
    sigKill = 9
    -- Without -threaded, a call that blocks would stop the framework's timeouts too.
    noHang = if rtsSupportsBoundThreads then 0 else 1
    wait = alloca $ \status -> do
      ended <- throwErrnoIfMinus1Retry "exploring: waitpid" (allowInterrupt >> waitpid child status noHang)
      if ended == 0 then threadDelay 200 >> wait else peek status

judge :: FilePath -> CInt -> IO Outcome
judge _ 0 = pure Passed
judge folder status = Failed <$> orElse ending (load messageFile) <*> (load partialStoryFile `catch` finished)
  where
    load name = withUtf8 (folder ++ name) ReadMode hGetContents'
    finished :: IOException -> IO String
    finished _ = orElse "" (load storyFile)
    signal = status .&. 0x7f
    ending
      | signal /= 0 = "signal " ++ show signal
      | otherwise = "a deadlock or an exit, with status " ++ show (status `shiftR` 8) ++ "; see standard error"

withUtf8 :: FilePath -> IOMode -> (Handle -> IO a) -> IO a
withUtf8 file mode use = withFile file mode $ \h -> mkTextEncoding "UTF-8//TRANSLIT" >>= hSetEncoding h >> use h

orElse :: a -> IO a -> IO a
orElse fallback action = action `catch` \e -> let _ = e :: IOException in pure fallback

withFolder :: (FilePath -> IO a) -> IO a
withFolder = bracket create remove
  where
    create = do
      parent <- fromMaybe "/tmp" . mfilter (not . null) <$> lookupEnv "TMPDIR"
      encoding <- getFileSystemEncoding
      withFilePath (parent ++ "/spindle-XXXXXX") $ \template ->
        throwErrnoPathIfNull "exploring" parent (mkdtemp template) >>= GHC.Foreign.peekCString encoding
    remove folder = do
      forM_ [storyFile, partialStoryFile, messageFile] $ \name -> withFilePath (folder ++ name) c_unlink
      void (withFilePath folder rmdir)
