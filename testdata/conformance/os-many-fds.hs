-- Waiting works for any descriptor number, and for more descriptors than select can take.
import Control.Concurrent
import Control.Monad
import System.Mem
import System.Posix

main :: IO ()
main = do
  limits <- getResourceLimit ResourceOpenFiles
  setResourceLimit ResourceOpenFiles limits { softLimit = ResourceLimit 4000 }
  out <- newEmptyMVar
  pipes <- replicateM 1200 createPipe
  print (fst (last pipes) > 2048)
  forM_ pipes $ \(r, _) -> forkIO (threadWaitRead r >> fdRead r 9 >>= putMVar out . fst)
  threadDelay 20000 >> performMajorGC
  answers <- forM (reverse (zip [1 :: Int ..] pipes)) $ \(i, (_, w)) -> do
    threadWaitWrite w
    _ <- fdWrite w (show i)
    (== show i) <$> takeMVar out
  print (length answers, and answers)

  let (r, w) = head pipes
  high <- dupTo r 3999
  _ <- forkIO (threadDelay 20000 >> void (fdWrite w "high"))
  threadWaitRead high >> fdRead high 9 >>= print
