-- The I/O manager: waiting on descriptors, back-pressure, closing or killing under a waiter.
import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.ByteString as B
import GHC.Conc (BlockReason (..), ThreadStatus (..), atomically, closeFdWith, threadStatus)
import GHC.IO.Exception
import System.IO
import System.Mem
import System.Posix
import System.Timeout

blocked :: ThreadId -> IO ()
blocked t = threadStatus t >>= \s -> case s of
  ThreadBlocked why | why /= BlockedOnOther -> pure ()   -- "other" is a migration in progress
  _ -> yield >> blocked t

main :: IO ()
main = do
  out <- newEmptyMVar
  ps <- replicateM 40 createPipe
  forM_ (zip [0 ..] ps) $ \(i, (r, _)) -> forkOn i (threadWaitRead r >> fdRead r 9 >>= putMVar out . fst) >>= blocked
  performMajorGC
  forM (reverse (zip ['A' ..] ps)) (\(c, (_, w)) -> fdWrite w [c] >> takeMVar out) >>= putStrLn . concat
  let (r, w) = head ps
  timeout 20000 (threadWaitRead r) >>= print
  (readable, stop) <- threadWaitReadSTM r
  _ <- fdWrite w "x"
  atomically readable >> stop >> fdRead r 9 >>= print
  forkIO (try (threadWaitRead r) >>= putMVar out . either (show . ioe_type) show) >>= blocked
  threadDelay 200000
  closeFdWith closeFd r
  takeMVar out >>= putStrLn
  let (r2, w2) = ps !! 1
  mapM_ (\fd -> setFdOption fd NonBlockingRead True) [r2, w2]
  hr <- fdToHandle r2; hw <- fdToHandle w2
  hWaitForInput hr 10 >>= print
  _ <- forkIO (B.hPut hw (B.replicate 3000000 7) >> hClose hw)
  B.hGetContents hr >>= print . B.length
