-- Test.Spindle in a program that has threads of its own, as a test framework does.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Char (isDigit)
import Data.IORef
import GHC.Conc (labelThread)
import System.Exit
import System.Mem
import System.Timeout
import Test.Spindle

together :: [IO ()] -> IO ()
together = mapM start >=> mapM_ takeMVar
  where start act = newEmptyMVar >>= \done -> done <$ forkIO (act >> putMVar done ())

counts :: (MVar Int -> IO ()) -> IO ()
counts add = do
  total <- newMVar 0
  together [myThreadId >>= (`labelThread` name) >> add total | name <- ["alice", "bob"]]
  n <- readMVar total
  when (n /= 2) (throwIO (userError "an update was lost"))

racy, sound :: MVar Int -> IO ()
racy total = readMVar total >>= void . swapMVar total . (+ 1)
sound total = modifyMVar_ total (pure . (+ 1))

expect :: String -> IO () -> IO (Maybe ScheduleFailure)
expect name test = do
  result <- try test
  putStrLn (name ++ ": " ++ either (takeWhile (/= '\n') . failureMessage) (const "passes") result)
  pure (either Just (const Nothing) result)

-- The numbers of threads and variables go on from the parent's.
steps :: ScheduleFailure -> [String]
steps = map (filter (not . isDigit)) . failureStory

main :: IO ()
main = do
  _ <- forkIO (forever (threadDelay 1000))
  ran <- newIORef False
  _ <- expect "sound" (exploring 30 (counts sound >> writeIORef ran True))
  forked <- not <$> readIORef ran
  when forked $ do
    Just failure <- expect "racy" (exploring 200 (counts racy))
    replicateM_ 3 $ do
      again <- expect "again" (exploringSeeds [failureSeed failure] (counts racy))
      when (fmap steps again /= Just (steps failure)) (putStrLn ("another story: " ++ show again))
    _ <- expect "an hour" (exploring 3 (threadDelay 3600000000))
    _ <- expect "stuck" (exploring 3 (newEmptyMVar >>= takeMVar))
    _ <- expect "exit" (exploring 3 (exitWith (ExitFailure 3)))
    _ <- expect "nested" (exploring 2 (exploring 2 (counts sound)))
    key <- newIORef ()
    _ <- mkWeakIORef key (writeIORef ran True)
    _ <- expect "inherited" (exploring 1 (performGC >> threadDelay 1000 >> readIORef ran >>= (`when` die "finalized")))
    writeIORef key ()
    together (replicate 3 (exploring 5 (counts sound)))
    timeout 200000 (exploring 1 (forever yield)) >>= print
    print failure
